BEGIN TRANSACTION;
CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        client TEXT NOT NULL,
        action TEXT NOT NULL,
        batch TEXT,
        request TEXT,
        undone_by INTEGER,
        purged INTEGER NOT NULL DEFAULT 0,
        pending INTEGER NOT NULL DEFAULT 0
    , nonce TEXT, irreversible INTEGER NOT NULL DEFAULT 0);
INSERT INTO "changes" VALUES(1,1772445600.0,'library','import','i3beb6219',NULL,NULL,0,0,'7b33c9d8279508a6',0);
INSERT INTO "changes" VALUES(2,1772445600.0,'library','digest',NULL,NULL,NULL,0,0,'0c41dc8566f3a2fd',0);
INSERT INTO "changes" VALUES(3,1772445600.0,'library','import','i912e36a2',NULL,NULL,0,0,'611cf49a2c645fb5',0);
INSERT INTO "changes" VALUES(4,1772445600.0,'library','import','i9f09f35e',NULL,NULL,1,0,'b7ff78507d063386',0);
INSERT INTO "changes" VALUES(5,1772445600.0,'library','remember',NULL,NULL,NULL,0,0,'a6688aa5a7256db0',0);
INSERT INTO "changes" VALUES(6,1772445600.0,'library','import','ifc3be000',NULL,NULL,0,0,'8315f6c715e74b98',0);
INSERT INTO "changes" VALUES(7,1772445600.0,'library','import','ie7a2d88e',NULL,NULL,0,0,'c088ebb83ec515e5',0);
INSERT INTO "changes" VALUES(8,1772445600.0,'library','import','ia05b461b',NULL,NULL,0,0,'b0610a780557b1ad',0);
INSERT INTO "changes" VALUES(9,1772445600.0,'library','import','i66074921',NULL,NULL,0,0,'ce0c01adf2ad4d7b',0);
INSERT INTO "changes" VALUES(10,1772445600.0,'library','reorganize',NULL,NULL,NULL,0,0,'931e46f8c4607f65',0);
INSERT INTO "changes" VALUES(11,1772445600.0,'library','forget',NULL,NULL,NULL,0,0,'25eb3830cbdf51b0',0);
INSERT INTO "changes" VALUES(12,1772445600.0,'library','update',NULL,NULL,NULL,0,0,'32d07728c64b3bf8',0);
INSERT INTO "changes" VALUES(13,1772445600.0,'library','archive',NULL,NULL,NULL,0,0,'14bbccf5e4b0bb72',0);
INSERT INTO "changes" VALUES(14,1772445600.0,'library','archive',NULL,NULL,NULL,0,0,'08020c6842a4291c',0);
INSERT INTO "changes" VALUES(15,1772445600.0,'library','forget',NULL,NULL,NULL,0,0,'2e2559267a08e825',0);
INSERT INTO "changes" VALUES(16,1772445600.0,'library','purge',NULL,NULL,NULL,0,0,'4478cea043f84f19',0);
INSERT INTO "changes" VALUES(17,1772445600.0,'library','purge',NULL,NULL,NULL,0,0,'916804baf7095924',0);
CREATE TABLE digests (
        batch TEXT NOT NULL,
        path TEXT NOT NULL,
        turns INTEGER NOT NULL, -- How many of the user's, from the start of the file as it was after this change:
        since INTEGER NOT NULL,
        change INTEGER REFERENCES changes ON DELETE CASCADE -- The one that marked the batch as done.
    );
INSERT INTO "digests" VALUES('f7c3dff1','archive/2026-01-05-lisbon.md',2,1,2);
CREATE TABLE edits (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        path TEXT NOT NULL,
        kind TEXT NOT NULL,
        pinned INTEGER,
        growth INTEGER NOT NULL,
        back TEXT NOT NULL, successor TEXT,
        PRIMARY KEY (change, path)
    );
INSERT INTO "edits" VALUES(1,'archive/2026-01-05-lisbon.md','created',NULL,192,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(2,'archive/2026-01-05-lisbon.md','changed',NULL,0,'[[0,192]]',NULL);
INSERT INTO "edits" VALUES(3,'mem0-memories.md','created',NULL,114,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(4,'door.md','created',NULL,34,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(4,'overview.md','created',NULL,50,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(4,'todo.md','created',NULL,25,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(5,'overview.md','changed',NULL,26,'[[0,50]]',NULL);
INSERT INTO "edits" VALUES(6,'overview.md','changed',NULL,1,'["# Overview\n","\n","Rate: 90\n","\n","Contact: Ana\n","\n","See [[Todo]].\n","\n","## 2026-03-02\n","Pays late.\n"]',NULL);
INSERT INTO "edits" VALUES(7,'archive/2026-01-04-faro.md','created',NULL,125,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(8,'chatgpt-memories.md','created',NULL,133,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(9,'mem0-memories.md','changed',NULL,0,'["---\n",[4,73],"Lives in Porto\n","\n","## 2026-01-05\n","Keeps bees\n"]',NULL);
INSERT INTO "edits" VALUES(10,'tasks.md','created',NULL,25,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(10,'overview.md','changed',NULL,1,'["# Overview\n","\n","Rate: 100\n","\n","Contact: Ana\n","\n","See [[Todo]].\n","\n","## 2026-03-02\n","Pays late.\n"]',NULL);
INSERT INTO "edits" VALUES(10,'archive/portugal.md','created',NULL,192,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(10,'todo.md','deleted',NULL,-25,'["- [ ] Invoice\n","- [ ] Call\n"]','tasks.md');
INSERT INTO "edits" VALUES(10,'archive/2026-01-05-lisbon.md','deleted',NULL,-192,'["---\n","description: \"ChatGPT chat: Lisbon\"\n","source: \"chatgpt:a\"\n","---\n","# Lisbon\n","\n","## 2026-01-05 User\n","I fly in May\n","\n","## 2026-01-05 ChatGPT\n","Noted.\n","\n","## 2026-01-05 User\n","I am shy\n","\n","## 2026-01-05 ChatGPT\n","So?\n"]','archive/portugal.md');
INSERT INTO "edits" VALUES(11,'archive/portugal.md','changed',NULL,-9,'["---\n",[4,156],"I am shy\n","\n",[107,129],"So?\n"]',NULL);
INSERT INTO "edits" VALUES(12,'chatgpt-memories.md','changed',NULL,1,'["---\n",[4,99],"Lives in Faro.\n","\n","## undated\n","Bakes.\n"]',NULL);
INSERT INTO "edits" VALUES(13,'archive/session.md','created',NULL,39,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(14,'archive/session.md','changed',NULL,29,'[[0,39]]',NULL);
INSERT INTO "edits" VALUES(15,'archive/session.md','changed',NULL,-4,'["# Session\n","\n",[11,64],"Two\n"]',NULL);
INSERT INTO "edits" VALUES(16,'door.md','changed',NULL,-8,'[[0,26]]',NULL);
CREATE TABLE files (path TEXT PRIMARY KEY, version TEXT NOT NULL, text TEXT NOT NULL, appeared REAL);
INSERT INTO "files" VALUES('system/rules.md','f1f7caca','# Memory Rules

is_onboarded: false

## What to keep
- Whatever the user would be glad not to repeat: people, preferences, health, work, projects, plans, events, and decisions with their reasons.
- Save it when it comes up, without being asked and without announcing it at length.
- Leave out small talk, general knowledge, your own guesses, what you have just recalled, and passwords, keys and card numbers.
- When the user asks you not to keep something, do not. When they ask you to forget it, remove it.

## How to write it
- One fact an entry, in a sentence or two that will make sense alone in five years.
- Keep exact names, numbers, places and titles, in the user''s own words and language.
- Write relative dates out: "last Friday" becomes that Friday''s date.
- When a fact has changed, save the new one with `replaces`. Give a passing one `expires`.

## Where to put it
- One subject and one topic a file, both in its name: `sarah-career`, `kitchen-renovation`. Never `notes` or `misc`.
- Use an existing file when one fits. One person''s life takes about 20 to 30 files.
- Keep a file under about 3 KB. Past that, move a group of its entries to a file of their own.
- Pin one short profile, holding what must shape every answer, such as an allergy.

## The user''s own rules
',1772445600.0);
INSERT INTO "files" VALUES('mem0-memories.md','c1ec12f8','---
description: What mem0 remembered
---
# Mem0 Memories

## 2026-01-05
Keeps bees

## 2026-01-05
Lives in Braga
',NULL);
INSERT INTO "files" VALUES('door.md','bee15ff3','The code is .

It sticks.
',NULL);
INSERT INTO "files" VALUES('overview.md','d1335a11','# Overview

Rate: 100

Contact: Ana

See [[tasks]].

## 2026-03-02
Pays late.
',NULL);
INSERT INTO "files" VALUES('archive/2026-01-04-faro.md','f6457140','---
description: "ChatGPT chat: Faro"
source: "chatgpt:b"
---
# Faro

## 2026-01-04 User
I swim

## 2026-01-04 ChatGPT
Good.
',NULL);
INSERT INTO "files" VALUES('chatgpt-memories.md','d2082673','---
description: What ChatGPT remembered
---
# Chatgpt Memories

## undated
Has a cat.

## undated
Lives in Porto.

## undated
Bakes.
',NULL);
INSERT INTO "files" VALUES('tasks.md','f03ec818','- [ ] Invoice
- [ ] Call
',NULL);
INSERT INTO "files" VALUES('archive/portugal.md','e978f12c','---
description: "ChatGPT chat: Lisbon"
source: "chatgpt:a"
---
# Lisbon

## 2026-01-05 User
I fly in May

## 2026-01-05 ChatGPT
Noted.

## 2026-01-05 User

## 2026-01-05 ChatGPT
So?
',NULL);
INSERT INTO "files" VALUES('archive/session.md','cee746ed','# Session

## 2026-01-05 Assistant
One

## 2026-01-05 Assistant
',NULL);
CREATE TABLE origins (
        id INTEGER PRIMARY KEY, replaces INTEGER,
        key TEXT NOT NULL, path TEXT, folder TEXT NOT NULL, source TEXT, part TEXT NOT NULL, base TEXT,
        change INTEGER REFERENCES changes ON DELETE CASCADE, -- None if the import left the file as it was.
        since INTEGER NOT NULL, -- The last change at that time.
        purged TEXT NOT NULL DEFAULT '' -- The shapes of the lines that were purged from the file.
    );
INSERT INTO "origins" VALUES(1,NULL,'chatgpt:a','archive/2026-01-05-lisbon.md','',NULL,'',NULL,1,1,'');
INSERT INTO "origins" VALUES(2,NULL,'mem0-memories','mem0-memories.md','',NULL,'',NULL,3,3,'');
INSERT INTO "origins" VALUES(3,NULL,'mem0-memories','mem0-memories.md','',NULL,'a 2026-01-05T10:00:00Z','## 2026-01-05
Lives in Porto
',3,3,'');
INSERT INTO "origins" VALUES(4,NULL,'mem0-memories','mem0-memories.md','',NULL,'b 2026-01-05T10:00:00Z','## 2026-01-05
Keeps bees
',3,3,'');
INSERT INTO "origins" VALUES(5,NULL,'Door.md','door.md','','upload:vault.zip','','﷐21.4

It sticks.
',4,4,'21.4 ');
INSERT INTO "origins" VALUES(6,NULL,'Overview.md','overview.md','','upload:vault.zip','',NULL,4,4,'');
INSERT INTO "origins" VALUES(7,NULL,'Todo.md','todo.md','','upload:vault.zip','',NULL,4,4,'');
INSERT INTO "origins" VALUES(8,NULL,'purged:16-54023',NULL,'','','',NULL,4,4,'9.2 ');
INSERT INTO "origins" VALUES(9,6,'Overview.md','overview.md','','upload:vault.zip','','# Overview

Rate: 100

Contact: Ana

See [[Todo]].
',6,6,'');
INSERT INTO "origins" VALUES(10,NULL,'chatgpt:b','archive/2026-01-04-faro.md','',NULL,'',NULL,7,7,'');
INSERT INTO "origins" VALUES(11,NULL,'chatgpt-memories','chatgpt-memories.md','',NULL,'',NULL,8,8,'');
INSERT INTO "origins" VALUES(12,NULL,'mem0-memories','mem0-memories.md','',NULL,'',NULL,9,9,'');
INSERT INTO "origins" VALUES(13,NULL,'mem0-memories','mem0-memories.md','',NULL,'a 2026-01-05T10:00:00Z','## 2026-01-05
Lives in Braga
',9,9,'');
INSERT INTO "origins" VALUES(14,NULL,'archive/session','archive/session.md','',NULL,'',NULL,13,13,'');
CREATE TABLE started(at, adopted INTEGER NOT NULL DEFAULT 0);
INSERT INTO "started" VALUES(1.79877345263101768493e+09,1);
CREATE INDEX versions ON files (path, version);
CREATE INDEX pending ON changes (number) WHERE pending;
CREATE INDEX requests ON changes (request) WHERE request IS NOT NULL;
CREATE INDEX edits_by_path ON edits (path, change);
CREATE INDEX arrivals ON files (appeared) WHERE appeared IS NOT NULL;
CREATE INDEX times ON changes (at);
CREATE INDEX clients ON changes (client);
CREATE INDEX batches ON changes (batch) WHERE batch IS NOT NULL;
CREATE INDEX successors ON edits (successor) WHERE successor IS NOT NULL;
CREATE INDEX rules_and_pins ON edits (change) WHERE pinned IS NOT NULL OR path LIKE '%rules.md';
CREATE INDEX deletions ON edits (change) WHERE kind = 'deleted'
;
CREATE INDEX origins_by_key ON origins (key);
CREATE INDEX origins_by_path ON origins (path);
CREATE INDEX origins_by_change ON origins (change)
;
CREATE INDEX digests_by_batch ON digests (batch);
CREATE INDEX digests_by_change ON digests (change)
;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',17);
COMMIT;
PRAGMA user_version = 2;
