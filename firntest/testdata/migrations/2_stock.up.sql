INSERT INTO item (name) VALUES ('axe'), ('rope');
