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
    );
INSERT INTO "changes" VALUES(1,1.7983048547067940235e+09,'library','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(2,1.79830485474346780773e+09,'library','import','ia59df7ca',NULL,NULL,0,0);
INSERT INTO "changes" VALUES(3,1.79830485478306937221e+09,'library','import','ib5b4a8ff',NULL,NULL,0,0);
INSERT INTO "changes" VALUES(4,1.79830485480887579917e+09,'library','import','ibd926d59',NULL,NULL,0,0);
INSERT INTO "changes" VALUES(5,1.79830485487081146236e+09,'library','import','i563f6917',NULL,NULL,0,0);
INSERT INTO "changes" VALUES(6,1.7983048548857183456e+09,'library','import','ib5c22031',NULL,NULL,0,0);
INSERT INTO "changes" VALUES(7,1.79830485489607071877e+09,'library','import','i1e05d12b',NULL,NULL,0,0);
INSERT INTO "changes" VALUES(8,1.79830485491052293779e+09,'library','import','i1a3bca6f',NULL,NULL,0,0);
INSERT INTO "changes" VALUES(9,1.79830485498104524618e+09,'library','reorganize',NULL,'25357a4287b48320baa3bc1397960c9ac0e32a522a1a93a4f49b0a9246415f25',NULL,0,0);
INSERT INTO "changes" VALUES(10,1.79830485503141736984e+09,'library','update',NULL,NULL,NULL,0,0);
CREATE TABLE edits (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        path TEXT NOT NULL,
        kind TEXT NOT NULL,
        pinned INTEGER,
        growth INTEGER NOT NULL,
        back TEXT NOT NULL,
        PRIMARY KEY (change, path)
    );
INSERT INTO "edits" VALUES(1,'plan.md','created',NULL,36,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'garden.md','created',NULL,12,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'home-1a2b1a2b1a2b1a2b1a2b1a2b1a2b1a2b.md','created',NULL,14,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'overview.md','created',NULL,67,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'plan-2.md','created',NULL,13,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'todo.md','created',NULL,23,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'notes.md','created',NULL,11,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'oakline-notes.md','created',NULL,12,'[[0, 0]]');
INSERT INTO "edits" VALUES(3,'garden.md','changed',NULL,24,'[[0, 12]]');
INSERT INTO "edits" VALUES(4,'archive/2026-01-05-lisbon.md','created',NULL,161,'[[0, 0]]');
INSERT INTO "edits" VALUES(5,'archive/2026-01-05-porto.md','created',NULL,152,'[[0, 0]]');
INSERT INTO "edits" VALUES(6,'mem0-memories.md','created',NULL,80,'[[0, 0]]');
INSERT INTO "edits" VALUES(7,'chatgpt-memories.md','created',NULL,114,'[[0, 0]]');
INSERT INTO "edits" VALUES(8,'archive/lease.md','created',NULL,389,'[[0, 0]]');
INSERT INTO "edits" VALUES(8,'lease.md','created',NULL,220,'[[0, 0]]');
INSERT INTO "edits" VALUES(9,'tasks.md','created',NULL,23,'[[0, 0]]');
INSERT INTO "edits" VALUES(9,'overview.md','changed',NULL,1,'["# Overview\n","\n","Rate: 100\n","\n","See [[Todo]] and [[oakline-notes|Oakline]].\n"]');
INSERT INTO "edits" VALUES(9,'archive/portugal.md','created',NULL,161,'[[0, 0]]');
INSERT INTO "edits" VALUES(9,'todo.md','deleted',NULL,-23,'["- [ ] Send the invoice\n"]');
INSERT INTO "edits" VALUES(9,'archive/2026-01-05-lisbon.md','deleted',NULL,-161,'["---\n","description: \"ChatGPT chat: Lisbon\"\n","source: \"chatgpt:a\"\n","---\n","# Lisbon\n","\n","## 2026-01-05 User\n","My key is zanzibar\n","\n","## 2026-01-05 ChatGPT\n","Noted. citeturn0\n"]');
INSERT INTO "edits" VALUES(10,'chatgpt-memories.md','changed',NULL,1,'["---\n",[4,99],"Lives in Faro.\n"]');
CREATE TABLE files (path TEXT PRIMARY KEY, version TEXT NOT NULL, text TEXT NOT NULL);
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
');
INSERT INTO "files" VALUES('plan.md','b4f7173d','# Plan

## 2026-12-26
Retire early.
');
INSERT INTO "files" VALUES('garden.md','b8d92397','Plant figs.

## undated
Dig a pond.
');
INSERT INTO "files" VALUES('home-1a2b1a2b1a2b1a2b1a2b1a2b1a2b1a2b.md','b85127b6','Welcome home.
');
INSERT INTO "files" VALUES('overview.md','c715f227','# Overview

Rate: 100

See [[tasks]] and [[oakline-notes|Oakline]].
');
INSERT INTO "files" VALUES('plan-2.md','c091f98c','Open in May.
');
INSERT INTO "files" VALUES('notes.md','c8312a4b','Pays late.
');
INSERT INTO "files" VALUES('oakline-notes.md','d4342944','Pays early.
');
INSERT INTO "files" VALUES('archive/2026-01-05-porto.md','cd2f3953','---
description: "Claude chat: Porto"
source: "claude:b"
---
# Porto

## 2026-01-05 User
Hi

## 2026-01-05 Claude
<antThinking>Hmm.</antThinking>Hello.
');
INSERT INTO "files" VALUES('mem0-memories.md','da52fb91','---
description: What mem0 remembered
---
# Mem0 Memories

## undated
Likes tea
');
INSERT INTO "files" VALUES('chatgpt-memories.md','ceae8b21','---
description: What ChatGPT remembered
---
# Chatgpt Memories

## undated
Has a cat.

## undated
Lives in Porto.
');
INSERT INTO "files" VALUES('archive/lease.md','c3ef890c','---
description: A document, from lease.txt
source: "document:95c8a1843e58a64c951e"
---
# lease

## 2026-12-26 Section 1
The deposit is 900, and it is due before the keys are handed over. The deposit is 900, and it is due before the keys are handed over. The deposit is 900, and it is due before the keys are handed over. The deposit is 900, and it is due before the keys are handed over.
');
INSERT INTO "files" VALUES('lease.md','ba39b9df','---
description: A document, from lease.txt
---
# Lease

## 2026-12-26
The full text of “lease” is in [[archive/lease]].
- Section 1: The deposit is 900, and it is due before the keys are handed over. The deposit…
');
INSERT INTO "files" VALUES('tasks.md','e5e8af08','- [ ] Send the invoice
');
INSERT INTO "files" VALUES('archive/portugal.md','ee3330f1','---
description: "ChatGPT chat: Lisbon"
source: "chatgpt:a"
---
# Lisbon

## 2026-01-05 User
My key is zanzibar

## 2026-01-05 ChatGPT
Noted. citeturn0
');
CREATE TABLE started(at);
INSERT INTO "started" VALUES(1.79830485459798431399e+09);
CREATE INDEX versions ON files (path, version);
CREATE INDEX pending ON changes (number) WHERE pending;
CREATE INDEX requests ON changes (request) WHERE request IS NOT NULL;
CREATE INDEX edits_by_path ON edits (path, change);
CREATE INDEX pins ON edits (change) WHERE pinned IS NOT NULL
    ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',10);
COMMIT;
PRAGMA user_version = 1;
