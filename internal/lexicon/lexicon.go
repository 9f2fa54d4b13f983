// Package lexicon turns free text into a few numbers, through the hashes of its words and runs of characters.
package lexicon

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Only the first maxWords words of a text count, and the first maxLetters characters of each.
const maxWords, maxLetters = 1000, 400

// Tokens appends the distinct numbers, from 1 to buckets, of a text's pieces. Those are each word in lower case, each
// two words in a row, and each run of 2 to 4 characters of a word with a space at both ends. A piece's number is
// 1 + its CRC-32 modulo buckets.
func Tokens(dst []int32, text string, buckets int) []int32 {
	start := len(dst)
	add := func(piece []byte) { dst = append(dst, 1+int32(crc32.ChecksumIEEE(piece)%uint32(buckets))) }
	var pair []byte // the word before and this one, between spaces
	var starts []int
	words := 0
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if words++; words > maxWords {
			break
		}
		if pair == nil {
			pair = append(pair, ' ')
		}
		own := len(pair) - 1
		starts = append(starts[:0], own)
		for _, r := range word {
			if len(starts) > maxLetters {
				break
			}
			starts, pair = append(starts, len(pair)), utf8.AppendRune(pair, r)
		}
		starts, pair = append(starts, len(pair), len(pair)+1), append(pair, ' ')
		add(pair[own:])
		add(pair)
		for k := range starts {
			for size := 2; size <= 4 && k+size < len(starts); size++ {
				add(pair[starts[k]:starts[k+size]])
			}
		}
		pair = append(pair[:0], pair[own:]...)
	}
	slices.Sort(dst[start:])
	return dst[:start+len(slices.Compact(dst[start:]))]
}

// Lexicon turns a text's tokens into inputs. Each token has a weight, and a vector of effects. A text's inputs are
// the sum of its tokens' weights times their effects, over the root of the sum of their squared weights.
type Lexicon struct {
	Buckets int `json:"buckets"`
	// Codes has a row of signed bytes for each token from 1: its weight, and then its effects. Code q of
	// column k stands for Units[k]·q·|q|.
	Codes []byte    `json:"codes"`
	Units []float64 `json:"units"`
}

// New rounds a matrix with a row for each token from 1, of its weight and its effects.
func New(rows []float32, buckets int) *Lexicon {
	width := len(rows) / buckets
	l := &Lexicon{buckets, make([]byte, len(rows)), make([]float64, width)}
	for at, x := range rows {
		l.Units[at%width] = max(l.Units[at%width], math.Abs(float64(x))/(127*127))
	}
	for at, x := range rows {
		if x != 0 {
			l.Codes[at] = byte(int8(math.Copysign(math.Round(math.Sqrt(math.Abs(float64(x))/l.Units[at%width])), float64(x))))
		}
	}
	return l
}

// UnmarshalJSON refuses a lexicon whose parts do not agree.
func (l *Lexicon) UnmarshalJSON(text []byte) error {
	type plain Lexicon
	if err := json.Unmarshal(text, (*plain)(l)); err != nil {
		return err
	}
	if l.Buckets < 1 || l.Buckets > len(l.Codes) || len(l.Codes) != l.Buckets*len(l.Units) {
		return errors.New("a lexicon's codes do not fill its buckets")
	}
	return nil
}

// At returns a token's weight if k is 0, and otherwise one of its effects.
func (l *Lexicon) At(token int32, k int) float64 {
	q := float64(int8(l.Codes[int(token-1)*len(l.Units)+k]))
	return l.Units[k] * q * math.Abs(q)
}

// Score sets x to the inputs of a text with the given tokens.
func (l *Lexicon) Score(x []float32, tokens []int32) {
	squares := 1e-12
	for _, token := range tokens {
		squares += l.At(token, 0) * l.At(token, 0)
	}
	for k := range min(len(x), len(l.Units)-1) {
		var sum float64
		for _, token := range tokens {
			sum += l.At(token, 0) * l.At(token, k+1)
		}
		x[k] = float32(sum / math.Sqrt(squares))
	}
}
