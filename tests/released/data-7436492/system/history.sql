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
INSERT INTO "changes" VALUES(1,1.7982899553386435509e+09,'claude','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(2,1.7982899553472778797e+09,'claude','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(3,1.79828995535325980191e+09,'claude','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(4,1.79828995536941456789e+09,'claude','reorganize',NULL,'ed5d10d1f3c5804a370ea58f565ebd3f2a6569c52927af83c367ee46ba2260dd',NULL,0,0);
INSERT INTO "changes" VALUES(5,1.79828995538184022899e+09,'claude','reorganize',NULL,'473f4ed65f195828b9e1034de9a36c2c870293a2222c38d0298bec939a192e76',NULL,0,0);
INSERT INTO "changes" VALUES(6,1.79828995538975715644e+09,'claude','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(7,1.79828995539552760119e+09,'claude','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(8,1.79828995540060687066e+09,'claude','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(9,1.79828995540578746793e+09,'claude','update',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(10,1.79828995540963387485e+09,'claude','delete',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(11,1.7982899554134392739e+09,'claude','remember',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(12,1.79828995541784048082e+09,'claude','reorganize',NULL,'11a391ae49732bb65c99b8f00fedab50937e43a92f2423bba28ff70e2b73fafb',13,0,0);
INSERT INTO "changes" VALUES(13,1.79828995542345976832e+09,'claude','undo',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(14,1798289955.42918,'claude','rules',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(15,1798289955.43471,'outside','edit',NULL,NULL,NULL,0,0);
INSERT INTO "changes" VALUES(16,1798289955.43471,'outside','edit',NULL,NULL,NULL,0,0);
CREATE TABLE edits (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        path TEXT NOT NULL,
        kind TEXT NOT NULL,
        pinned INTEGER,
        growth INTEGER NOT NULL,
        back TEXT NOT NULL,
        PRIMARY KEY (change, path)
    );
INSERT INTO "edits" VALUES(1,'cats.md','created',NULL,42,'[[0, 0]]');
INSERT INTO "edits" VALUES(2,'dogs.md','created',NULL,39,'[[0, 0]]');
INSERT INTO "edits" VALUES(3,'garden.md','created',NULL,67,'[[0, 0]]');
INSERT INTO "edits" VALUES(4,'animals.md','created',NULL,77,'[[0, 0]]');
INSERT INTO "edits" VALUES(4,'garden.md','changed',NULL,3,'["# Garden\n","\n","## 2026-01-07\n","The roses are red. The [[dogs]] dig there.\n"]');
INSERT INTO "edits" VALUES(4,'cats.md','deleted',NULL,-42,'["# Cats\n","\n","## 2026-01-05\n","Mia is a tabby cat.\n"]');
INSERT INTO "edits" VALUES(4,'dogs.md','deleted',NULL,-39,'["# Dogs\n","\n","## 2026-01-06\n","Rex is a beagle.\n"]');
INSERT INTO "edits" VALUES(5,'pets.md','created',NULL,77,'[[0, 0]]');
INSERT INTO "edits" VALUES(5,'garden.md','changed',NULL,-3,'["# Garden\n","\n","## 2026-01-07\n","The roses are red. The [[animals]] dig there.\n"]');
INSERT INTO "edits" VALUES(5,'animals.md','deleted',NULL,-77,'["# Animals\n","\n","## 2026-01-05\n","Mia is a tabby cat.\n","\n","## 2026-01-06\n","Rex is a beagle.\n"]');
INSERT INTO "edits" VALUES(6,'job.md','created',NULL,36,'[[0, 0]]');
INSERT INTO "edits" VALUES(7,'job.md','changed',NULL,55,'["# Job\n","\n","## 2026-02-01\n","Works at Acme.\n"]');
INSERT INTO "edits" VALUES(8,'locker.md','created',NULL,49,'[[0, 0]]');
INSERT INTO "edits" VALUES(9,'locker.md','changed',NULL,0,'["# Locker\n","\n","## 2026-02-02\n","The locker code is 4471.\n"]');
INSERT INTO "edits" VALUES(10,'locker.md','deleted',NULL,-49,'["# Locker\n","\n","## 2026-02-02\n","The locker code is 9925.\n"]');
INSERT INTO "edits" VALUES(11,'trip.md','created',NULL,45,'[[0, 0]]');
INSERT INTO "edits" VALUES(12,'lisbon.md','created',NULL,45,'[[0, 0]]');
INSERT INTO "edits" VALUES(12,'trip.md','deleted',NULL,-45,'["# Trip\n","\n","## 2026-03-01\n","Goes to Lisbon in May.\n"]');
INSERT INTO "edits" VALUES(13,'trip.md','created',NULL,45,'[[0, 0]]');
INSERT INTO "edits" VALUES(13,'lisbon.md','deleted',NULL,-45,'["# Trip\n","\n","## 2026-03-01\n","Goes to Lisbon in May.\n"]');
INSERT INTO "edits" VALUES(14,'system/rules.md','changed',NULL,-1,'["# Memory Rules\n","\n","is_onboarded: false\n","\n",[36,1282]]');
INSERT INTO "edits" VALUES(15,'garden.md','deleted',NULL,-67,'["# Garden\n","\n","## 2026-01-07\n","The roses are red. The [[pets]] dig there.\n"]');
INSERT INTO "edits" VALUES(16,'yard.md','created',NULL,67,'[[0, 0]]');
CREATE TABLE files (path TEXT PRIMARY KEY, version TEXT NOT NULL, text TEXT NOT NULL);
INSERT INTO "files" VALUES('system/rules.md','b6b2b161','# Memory Rules

is_onboarded: true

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
INSERT INTO "files" VALUES('pets.md','cbcb089a','# Animals

## 2026-01-05
Mia is a tabby cat.

## 2026-01-06
Rex is a beagle.
');
INSERT INTO "files" VALUES('job.md','f3a75000','# Job

## 2026-02-01 (superseded 2026-06-01)
Works at Acme.

## 2026-06-01
Works at Birch.
');
INSERT INTO "files" VALUES('trip.md','f20c11af','# Trip

## 2026-03-01
Goes to Lisbon in May.
');
INSERT INTO "files" VALUES('yard.md','cd458ac7','# Garden

## 2026-01-07
The roses are red. The [[pets]] dig there.
');
CREATE TABLE started(at);
INSERT INTO "started" VALUES(1.79828995531400299065e+09);
CREATE INDEX versions ON files (path, version);
CREATE INDEX pending ON changes (number) WHERE pending;
CREATE INDEX requests ON changes (request) WHERE request IS NOT NULL;
CREATE INDEX edits_by_path ON edits (path, change);
CREATE INDEX pins ON edits (change) WHERE pinned IS NOT NULL
    ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',16);
COMMIT;
PRAGMA user_version = 1;
