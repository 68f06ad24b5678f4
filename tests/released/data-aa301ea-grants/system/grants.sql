BEGIN TRANSACTION;
CREATE TABLE clients (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, redirect_uris TEXT NOT NULL, secret_digest TEXT,
        approved INTEGER NOT NULL
    );
INSERT INTO "clients" VALUES('app','Claude','["https://claude.ai/api/mcp/auth_callback"]',NULL,1);
CREATE TABLE connections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, read_only INTEGER NOT NULL,
        client_id TEXT, server TEXT, owner TEXT, created REAL NOT NULL, last_used REAL
    , spaces TEXT NOT NULL DEFAULT 'all');
INSERT INTO "connections" VALUES(1,'work',0,NULL,NULL,'af0de89214831f6da3847b331998e7ec43a51b65b958697a7e6bf9fce44e8fcd',1780000000.0,NULL,'w,shared:read');
INSERT INTO "connections" VALUES(2,'Claude',0,'app','https://memory.example','af0de89214831f6da3847b331998e7ec43a51b65b958697a7e6bf9fce44e8fcd',1780000000.0,NULL,'all');
CREATE TABLE owner (fingerprint TEXT NOT NULL, signing_key BLOB NOT NULL);
INSERT INTO "owner" VALUES('af0de89214831f6da3847b331998e7ec43a51b65b958697a7e6bf9fce44e8fcd',X'CDFDB3AE9938F7F6B8042AA7A49FB4D27674D9CF1069BA3D768FD30836E5331F');
CREATE TABLE regulars (digest TEXT PRIMARY KEY, owner TEXT NOT NULL);
CREATE TABLE sessions (digest TEXT PRIMARY KEY, owner TEXT NOT NULL, expires REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE tokens (
        digest TEXT PRIMARY KEY, kind TEXT NOT NULL,
        connection INTEGER NOT NULL REFERENCES connections ON DELETE CASCADE,
        expires REAL, spent REAL, challenge TEXT
    ) WITHOUT ROWID;
INSERT INTO "tokens" VALUES('5ee3fc8612b73d997d9251dad88980d9b095285f14e0e88e2b210e4cc994674c','mfr',2,1811536000.0,NULL,NULL);
INSERT INTO "tokens" VALUES('6556fec38b88cff5dbe11cf06a4478190d343e43daaf5f9d8d4620214031d247','mfa',2,1780003600.0,NULL,NULL);
INSERT INTO "tokens" VALUES('c2d249fcfb1b54df56523907c253f47bffa60635737e3687a9fcb0cb3448f65a','mfc',2,1780000300.0,1780000000.0,'{"code_challenge": "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", "redirect_uri": "https://claude.ai/api/mcp/auth_callback", "redirect_uri_was_given": true}');
INSERT INTO "tokens" VALUES('cc744b5cda40b0e1425f1d2a7f3e0930fc60e068c82a13980aa7ac36d7263d4b','mft',1,NULL,NULL,NULL);
CREATE INDEX tokens_by_connection ON tokens (connection, kind)
    ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('connections',2);
COMMIT;
PRAGMA user_version = 4;
