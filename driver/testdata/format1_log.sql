-- Every operation of the log.
DELETE FROM shapes WHERE id % 500 = 1;
UPDATE shapes SET byte = 0, word = 'new' WHERE id = 2;
INSERT INTO shapes (id, flag) SELECT seq4() + 5000, 'late' FROM TABLE(GENERATOR(ROWCOUNT => 1100));
CREATE TABLE copy CLONE shapes;
CREATE TABLE early CLONE shapes AS OF '2030-01-01 10:05:00';
CREATE INDEX by_byte ON copy (byte);
CREATE TABLE scratch (n INT);
DROP TABLE scratch;
DROP VIEW passing;
DROP DATABASE gone;
ALTER DATABASE other COLLATE utf8mb4_bin;
INSERT INTO parent (note) VALUES ('logged');
