CREATE TABLE words (id INT PRIMARY KEY, word VARCHAR(40), note TEXT, UNIQUE (word), FULLTEXT (note));
INSERT INTO words SELECT seq8() + 100, CONCAT('слово', seq8()), CONCAT('заметка номер', seq8(), ' ', REPEAT('ab', seq8() % 9))
FROM TABLE(GENERATOR(ROWCOUNT => 1200));
INSERT INTO words VALUES (1, '한', 'composed'), (2, CONVERT(X'E18492E185A1E186AB' USING utf8mb4), 'decomposed'), (3, 'Æon', 'ligature');
CREATE TABLE copy CLONE words;
CREATE TABLE gone CLONE words;
-- ten minutes later
DROP TABLE gone;
DELETE FROM words WHERE id BETWEEN 100 AND 199;
