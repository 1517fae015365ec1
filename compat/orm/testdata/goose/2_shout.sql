-- +goose Up
-- +goose StatementBegin
CREATE TRIGGER shout BEFORE INSERT ON post FOR EACH ROW
BEGIN
  SET NEW.title = UPPER(NEW.title);
END;
-- +goose StatementEnd

-- +goose Down
DROP TRIGGER shout;
