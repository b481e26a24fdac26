package db

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/kernelfarm/kernelfarm/api"
)

var errAnswerTooLarge = Errorf(ErrInvalid, "the answer is larger than the limit of %d MiB; select fewer columns, or fetch the rows in parts", MaxQueryBytes>>20)

func readAll(rows *pgconn.ResultReader) (api.QueryResult, error) {
	result := api.QueryResult{Columns: []string{}, Rows: [][]json.RawMessage{}}
	fields, types, size := rows.FieldDescriptions(), pgtype.NewMap(), 0
	for _, field := range fields {
		result.Columns = append(result.Columns, field.Name)
	}
	// Most columns of a history repeat the row above.
	textAbove, jsonAbove := make([][]byte, len(fields)), make([]json.RawMessage, len(fields))
	for rows.NextRow() {
		row := make([]json.RawMessage, len(fields))
		for i, text := range rows.Values() {
			if len(text) == 0 || !bytes.Equal(text, textAbove[i]) {
				if size+conversionBytes(types, fields[i].DataTypeOID, text) > MaxQueryBytes {
					return result, errAnswerTooLarge
				}
				textAbove[i], jsonAbove[i] = append(textAbove[i][:0], text...), asJSON(types, fields[i].DataTypeOID, text)
			}
			row[i] = jsonAbove[i]
			// Each value also costs a slice header.
			size += len(row[i]) + 24
		}
		if size += 24; size > MaxQueryBytes {
			return result, errAnswerTooLarge
		}
		result.Rows = append(result.Rows, row)
	}
	_, err := rows.Close()
	return result, err
}

// conversionBytes is about what asJSON needs for a value. Escapes and short elements make that many times its length.
func conversionBytes(types *pgtype.Map, oid uint32, text []byte) int {
	const escapeBytes, elementBytes = 6, 128
	size := len(text)
	for _, b := range text {
		if b < ' ' || b == '<' || b == '>' || b == '&' {
			size += escapeBytes
		}
	}
	if len(text) > 0 && text[len(text)-1] == '}' && arrayCodec(types, oid) != nil {
		size += elementBytes * bytes.Count(text, []byte(","))
	}
	return size
}

// arrayCodec is nil for a type that is no array.
func arrayCodec(types *pgtype.Map, oid uint32) *pgtype.ArrayCodec {
	known, ok := types.TypeForOID(oid)
	if !ok {
		return nil
	}
	codec, _ := known.Codec.(*pgtype.ArrayCodec)
	return codec
}

// asJSON turns Postgres's text for a value into JSON. What JSON has no type for, NaN included, stays text.
func asJSON(types *pgtype.Map, oid uint32, text []byte) json.RawMessage {
	var value any = string(text)
	if text == nil {
		return json.RawMessage("null")
	}
	switch oid {
	case pgtype.BoolOID:
		value = string(text) == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		// Only NaN and the infinities end in a letter.
		if last := text[len(text)-1]; last >= '0' && last <= '9' {
			return bytes.Clone(text)
		}
	case pgtype.JSONOID, pgtype.JSONBOID:
		if json.Valid(text) {
			value = json.RawMessage(text)
		}
	case pgtype.TimestamptzOID:
		var at pgtype.Timestamptz
		if at.Scan(string(text)) == nil && at.InfinityModifier == pgtype.Finite {
			value = at.Time.UTC().Format(time.RFC3339Nano)
		}
	default:
		if elements, ok := arrayAsJSON(types, oid, text); ok {
			value = elements
		}
	}
	encoded, _ := json.Marshal(value) // Strings, booleans and valid JSON always encode.
	return encoded
}

func arrayAsJSON(types *pgtype.Map, oid uint32, text []byte) ([]json.RawMessage, bool) {
	codec := arrayCodec(types, oid)
	var array pgtype.Array[pgtype.Text]
	if codec == nil || types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array) != nil || len(array.Dims) > 1 {
		return nil, false
	}
	elements := make([]json.RawMessage, len(array.Elements))
	for i, element := range array.Elements {
		var elementText []byte
		if element.Valid {
			elementText = append([]byte{}, element.String...)
		}
		elements[i] = asJSON(types, codec.ElementType.OID, elementText)
	}
	return elements, true
}
