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
INSERT INTO "changes" VALUES(1,1772452800.0,'claude via hub','sync','sync-1b84ef4fc860',NULL,NULL,1,0,'4e03b0f40a838f87',0);
INSERT INTO "changes" VALUES(2,1772452800.0,'outside via hub','sync','sync-1b84ef4fc860',NULL,NULL,0,0,'f9c3e9bbccb7745a',0);
INSERT INTO "changes" VALUES(3,1772452800.0,'claude via hub','sync','sync-ef33eefb0519',NULL,NULL,1,0,'ef2b1f827ed40947',0);
INSERT INTO "changes" VALUES(4,1772452800.0,'claude','update',NULL,NULL,NULL,0,0,'b9004d2c7c468b35',0);
INSERT INTO "changes" VALUES(5,1772452800.0,'claude via hub','sync','sync-61bf35996533',NULL,NULL,0,0,'e40afc35a6c93e65',0);
INSERT INTO "changes" VALUES(6,1772452800.0,'claude','update',NULL,NULL,NULL,0,0,'412a5bd03688c2d2',0);
INSERT INTO "changes" VALUES(7,1772452800.0,'claude','forget',NULL,NULL,NULL,0,0,'ed405ac514ef4ce1',0);
INSERT INTO "changes" VALUES(8,1772452800.0,'claude','reorganize',NULL,'af7c65cc797dcbfcdce8f2c1d821f4615e48d0e83426c05062ab4e9c0b284354',NULL,0,0,'fd82673aaa15295f',0);
INSERT INTO "changes" VALUES(9,1772452800.0,'claude','remember',NULL,NULL,NULL,0,0,'8b9243038606cb23',0);
INSERT INTO "changes" VALUES(10,1772452800.0,'outside','edit',NULL,NULL,NULL,0,0,'74d92167ffc64600',0);
CREATE TABLE digests (
        batch TEXT NOT NULL,
        path TEXT NOT NULL,
        turns INTEGER NOT NULL, -- How many of the user's, from the start of the file as it was after this change:
        since INTEGER NOT NULL,
        change INTEGER REFERENCES changes ON DELETE CASCADE -- The one that marked the batch as done.
    );
CREATE TABLE edits (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        path TEXT NOT NULL,
        kind TEXT NOT NULL,
        pinned INTEGER,
        growth INTEGER NOT NULL,
        back TEXT NOT NULL, successor TEXT,
        PRIMARY KEY (change, path)
    );
INSERT INTO "edits" VALUES(1,'home.md','created',NULL,66,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(1,'pets.md','created',NULL,96,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(1,'trip.md','created',NULL,73,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(2,'list.md','created',NULL,34,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(4,'home.md','changed',NULL,0,'["# Home\n","\n","## 2026-03-02\n","Rent is 1200.\n","\n","## 2026-03-02\n","Parking is 50.\n"]',NULL);
INSERT INTO "edits" VALUES(5,'home.md','changed',NULL,51,'["# Home\n","\n","## 2026-03-02\n","Rent is 1350.\n","\n","## 2026-03-02\n","Parking is 50.\n"]',NULL);
INSERT INTO "edits" VALUES(6,'pets.md','changed',NULL,0,'["# Pets\n","\n","## 2026-03-02\n","Rex is 3.\n","\n","## 2026-03-02\n","Tom is a cat.\n","\n","## 2026-03-02\n",[76,96]]',NULL);
INSERT INTO "edits" VALUES(7,'pets.md','changed',NULL,-35,'["# Pets\n","\n","## 2026-03-02\n","Rex is 4.\n","\n","## 2026-03-02\n","Tom is a cat.\n","\n","## 2026-03-02\n","The vet is Dr. Vos.\n"]',NULL);
INSERT INTO "edits" VALUES(8,'holiday.md','created',NULL,73,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(8,'trip.md','deleted',NULL,-73,'["# Trip\n","\n","## 2026-03-02\n","Lisbon in May.\n","\n","## 2026-03-02\n","The hotel is booked.\n"]','holiday.md');
INSERT INTO "edits" VALUES(9,'car.md','created',NULL,30,'[[0,0]]',NULL);
INSERT INTO "edits" VALUES(10,'list.md','changed',NULL,8,'[[0,32]]',NULL);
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
',1772452800.0);
INSERT INTO "files" VALUES('bank.md','d86f4fe7','# Bank

## 2026-03-02
The branch is in Lyon.
',NULL);
INSERT INTO "files" VALUES('home.md','fc6c767b','# Home

## 2026-03-02 (conflict)
Rent is 1300.

## 2026-03-02 (conflict)
Rent is 1350.

## 2026-03-02
Parking is 50.
',NULL);
INSERT INTO "files" VALUES('pets.md','a8c0c69d','# Pets

## 2026-03-02
Rex is 4.

## 2026-03-02
Tom is a cat.
',NULL);
INSERT INTO "files" VALUES('list.md','d30c3985','﻿# List

- lantern
- rope
- map
- stove
',NULL);
INSERT INTO "files" VALUES('holiday.md','e4da456d','# Trip

## 2026-03-02
Lisbon in May.

## 2026-03-02
The hotel is booked.
',NULL);
INSERT INTO "files" VALUES('car.md','a3eb256d','# Car

## 2026-03-02
A Volvo.
',NULL);
CREATE TABLE origins (
        id INTEGER PRIMARY KEY, replaces INTEGER,
        key TEXT NOT NULL, path TEXT, folder TEXT NOT NULL, source TEXT, part TEXT NOT NULL, base TEXT,
        change INTEGER REFERENCES changes ON DELETE CASCADE, -- None if the import left the file as it was.
        since INTEGER NOT NULL, -- The last change at that time.
        purged TEXT NOT NULL DEFAULT '' -- The shapes of the lines that were purged from the file.
    );
CREATE TABLE started(at, adopted INTEGER NOT NULL DEFAULT 0);
INSERT INTO "started" VALUES(1.79877354193598484998e+09,1);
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
INSERT INTO "sqlite_sequence" VALUES('changes',10);
COMMIT;
PRAGMA user_version = 2;
