BEGIN TRANSACTION;
CREATE TABLE agreed (
        key TEXT NOT NULL,
        staged INTEGER NOT NULL,
        path TEXT,
        sha TEXT,
        moved_to TEXT,
        unsent INTEGER NOT NULL,
        held INTEGER NOT NULL,
        hub_number INTEGER NOT NULL,
        local_number INTEGER NOT NULL,
        text TEXT,
        PRIMARY KEY (key, staged)
    );
INSERT INTO "agreed" VALUES('67dae863795c66ab0f63',0,'pets.md','e3515526bb52d3734e4fb6ae62e45c0befe222bc598fa591299e782083b36ad7',NULL,0,0,10,1,'# Pets

## 2026-03-02
Rex is 3.

## 2026-03-02
Tom is a cat.

## 2026-03-02
The vet is Dr. Vos.
');
INSERT INTO "agreed" VALUES('c2a877e95ee155fcc838',0,'trip.md','4da456d1ab661a4f9250417be9c052c62b7515c53c8491a3becba1de97e223d6',NULL,0,0,10,1,'# Trip

## 2026-03-02
Lisbon in May.

## 2026-03-02
The hotel is booked.
');
INSERT INTO "agreed" VALUES('b54385bc2109ea72f0f9',0,'list.md','3ddb1721edab99962a25a025d9940c1858bd053ef6342a1cb0c8e30f9099fd5c',NULL,0,0,10,2,'﻿# List

- lantern
- rope
- map
');
INSERT INTO "agreed" VALUES('07bc33f6ea20b3e67e55',0,'system/rules.md','1f7cacaf87fa9e13544d1c762c4cecb9cedbc843c8cd7e45d9cfec6debb7ab71',NULL,0,0,10,0,'# Memory Rules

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
INSERT INTO "agreed" VALUES('ee601a8de8cf6e6c67a7',0,'bank.md','86f4fe7a5d93a16272fcdef060fecfb9473342e276cc484921b5ad79bbbccd7b',NULL,0,0,11,3,'# Bank

## 2026-03-02
The branch is in Lyon.
');
INSERT INTO "agreed" VALUES('74ff57e4f67c46544165',0,'home.md','c6c767bf7226e20308a7bb21adaa3ffdb8f6bd0daf1a75c0c0b9b972ebd1d35f',NULL,0,0,13,5,'# Home

## 2026-03-02 (conflict)
Rent is 1300.

## 2026-03-02 (conflict)
Rent is 1350.

## 2026-03-02
Parking is 50.
');
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('seen','{"number": 13, "nonce": "28e3fbc3b5b8b41f", "scope": "a6235b7ef5bd94cf"}');
INSERT INTO "facts" VALUES('hub','{"number": 13, "nonce": "28e3fbc3b5b8b41f", "scope": "a6235b7ef5bd94cf"}');
INSERT INTO "facts" VALUES('local','{"number": 5, "nonce": "c2d5d791b20e9200", "scope": "51232c655836b1c6"}');
CREATE TABLE purges (key TEXT NOT NULL, nonce TEXT NOT NULL, unsent INTEGER NOT NULL, PRIMARY KEY (key, nonce));
INSERT INTO "purges" VALUES('ee601a8de8cf6e6c67a7','3cf8e3d43ce6bcef',0);
CREATE TABLE waiting (path TEXT PRIMARY KEY, reason TEXT NOT NULL, side TEXT NOT NULL);
CREATE INDEX staged ON agreed (key) WHERE staged;
CREATE INDEX unsent ON agreed (path) WHERE unsent;
CREATE INDEX nameless ON agreed (key) WHERE path IS NULL;
COMMIT;
PRAGMA user_version = 1;
