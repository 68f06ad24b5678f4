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
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('purges','2');
CREATE TABLE purges (key TEXT NOT NULL, nonce TEXT NOT NULL, unsent INTEGER NOT NULL, PRIMARY KEY (key, nonce));
INSERT INTO "purges" VALUES('ff647c21d7a2aa270f3f','46886ccb95bfbfbd',0);
INSERT INTO "purges" VALUES('0c453fc7145c2c2ca5f7','c3798b4932a203c4',0);
CREATE TABLE waiting (path TEXT PRIMARY KEY, reason TEXT NOT NULL, side TEXT NOT NULL);
CREATE INDEX staged ON agreed (key) WHERE staged;
CREATE INDEX unsent ON agreed (path) WHERE unsent;
CREATE INDEX nameless ON agreed (key) WHERE path IS NULL;
COMMIT;
PRAGMA user_version = 1;
