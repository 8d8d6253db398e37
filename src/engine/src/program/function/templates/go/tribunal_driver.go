// Calls a submission's function. docs/functions.md describes what it reads and writes.
package main

// An import's name would clash with a name that the submission declares, so each has a prefix.
import (
	tribunalHex "encoding/hex"
	tribunalIo "io"
	tribunalOs "os"
	tribunalReflect "reflect"
	tribunalStrconv "strconv"
	tribunalStrings "strings"
)

type tribunalValues struct {
	input  string
	json   tribunalStrings.Builder
	result *tribunalOs.File
}

func tribunalStart() *tribunalValues {
	input, _ := tribunalIo.ReadAll(tribunalOs.Stdin)
	result, _ := tribunalOs.Create("tribunal-result.json")
	return &tribunalValues{input: string(input), result: result}
}

func (values *tribunalValues) fill(pointer interface{}) {
	values.read(tribunalReflect.ValueOf(pointer).Elem())
}

func (values *tribunalValues) read(into tribunalReflect.Value) {
	kind := into.Type()
	if into.Kind() == tribunalReflect.Ptr && values.input[0] != 'n' {
		into.Set(tribunalReflect.New(kind.Elem()))
		values.read(into.Elem())
		return
	}

	end := tribunalStrings.IndexByte(values.input, ' ')
	tag, text := values.input[0], values.input[1:end]
	values.input = values.input[end+1:]
	switch tag {
	case 'i':
		number, _ := tribunalStrconv.ParseInt(text, 10, 64)
		into.SetInt(number)
	case 'r':
		number, _ := tribunalStrconv.ParseFloat(text, 64)
		into.SetFloat(number)
	case 'b':
		into.SetBool(text == "1")
	case 's':
		bytes, _ := tribunalHex.DecodeString(text)
		into.SetString(string(bytes))
	case 'l':
		count, _ := tribunalStrconv.Atoi(text)
		into.Set(tribunalReflect.MakeSlice(kind, count, count))
		for index := 0; index < count; index++ {
			values.read(into.Index(index))
		}
	case 'm':
		into.Set(tribunalReflect.MakeMap(kind))
		for left, _ := tribunalStrconv.Atoi(text); left > 0; left-- {
			key, item := tribunalReflect.New(kind.Key()).Elem(), tribunalReflect.New(kind.Elem()).Elem()
			values.read(key)
			values.read(item)
			into.SetMapIndex(key, item)
		}
	}
}

func (values *tribunalValues) finish(value interface{}) {
	values.write(tribunalReflect.ValueOf(value))
	values.result.WriteString(values.json.String())
}

func (values *tribunalValues) write(value tribunalReflect.Value) {
	json := &values.json
	switch value.Kind() {
	case tribunalReflect.Int64:
		json.WriteString(tribunalStrconv.FormatInt(value.Int(), 10))
	case tribunalReflect.Float64:
		json.WriteString(tribunalStrconv.FormatFloat(value.Float(), 'e', -1, 64))
	case tribunalReflect.Bool:
		json.WriteString(tribunalStrconv.FormatBool(value.Bool()))
	case tribunalReflect.String:
		json.WriteByte('"')
		for _, letter := range []byte(value.String()) {
			if letter < ' ' || letter == '"' || letter == '\\' {
				json.WriteString("\\u00" + tribunalHex.EncodeToString([]byte{letter}))
			} else {
				json.WriteByte(letter)
			}
		}
		json.WriteByte('"')
	case tribunalReflect.Ptr:
		values.write(value.Elem())
	case tribunalReflect.Slice:
		json.WriteByte('[')
		for index := 0; index < value.Len(); index++ {
			if index > 0 {
				json.WriteString(", ")
			}
			values.write(value.Index(index))
		}
		json.WriteByte(']')
	case tribunalReflect.Map:
		json.WriteByte('{')
		for index, key := range value.MapKeys() {
			if index > 0 {
				json.WriteString(", ")
			}
			values.write(key)
			json.WriteString(": ")
			values.write(value.MapIndex(key))
		}
		json.WriteByte('}')
	default:
		json.WriteString("null")
	}
}
