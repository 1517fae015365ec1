-- +goose Up
CREATE TABLE post (id SERIAL PRIMARY KEY, title VARCHAR(80) NOT NULL);

-- +goose Down
DROP TABLE post;
