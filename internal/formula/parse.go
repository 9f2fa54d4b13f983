// Package formula reads arithmetic as people type it, and evaluates it in float64 or as a graph.
package formula

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
)

// The longest formula, in bytes, and its deepest nesting.
const (
	MaxLength = 2000
	maxDepth  = 100
)

// Expr is a number, a variable, or a function of other expressions.
type Expr struct {
	function *function
	args     []*Expr
	variable int // −1 if it is none
	number   float64
}

// Parse reads a formula in the given variables. Powers are written ^ or ** and bind as in mathematics,
// which Go's own parser cannot be told: -x^2 is −(x²).
func Parse(text string, variables ...string) (*Expr, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the formula has %d characters, and the limit is %d", len(text), MaxLength)
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the formula is empty")
	}
	p := parser{text: text, variables: variables}
	p.scanner.Init(strings.NewReader(text))
	p.scanner.Mode = scanner.ScanIdents | scanner.ScanFloats
	p.scanner.Error = func(*scanner.Scanner, string) {} // a bad token is refused where it is used
	p.next()
	e := p.expression(0)
	if p.token != "" {
		p.fail("expected an operator such as * before %q", p.token)
	}
	return e, p.err
}

type parser struct {
	text      string
	variables []string
	scanner   scanner.Scanner
	kind      rune
	token     string // empty at the end, and after an error
	offset    int
	depth     int
	err       error
}

// spellings maps other ways to write an operator to the usual one.
var spellings = map[string]string{
	"**": "^", "−": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!=",
	"&": "&&", "|": "||", "and": "&&", "or": "||",
}

func (p *parser) next() {
	if p.err != nil {
		return
	}
	p.kind = p.scanner.Scan()
	p.token, p.offset = p.scanner.TokenText(), p.scanner.Offset
	if pair := p.token + string(p.scanner.Peek()); pair == "**" || precedence[pair] > 0 {
		p.scanner.Next()
		p.token = pair
	}
	if usual, ok := spellings[p.token]; ok {
		p.token = usual
	}
}

func (p *parser) fail(format string, args ...any) *Expr {
	if p.err == nil {
		position := len([]rune(p.text[:min(p.offset, len(p.text))])) + 1
		p.err = fmt.Errorf("the formula %q, at character %d: %s", p.text, position, fmt.Sprintf(format, args...))
	}
	p.kind, p.token = scanner.EOF, ""
	return constant(0)
}

const comparison, prefix = 3, 6

var precedence = map[string]int{
	"||": 1, "&&": 2,
	"<": comparison, "<=": comparison, ">": comparison, ">=": comparison, "==": comparison, "!=": comparison,
	"+": 4, "-": 4, "*": 5, "/": 5, "^": 7,
}

// expression reads operands that are joined by operators of a precedence above the given one.
func (p *parser) expression(above int) *Expr {
	defer func() { p.depth-- }()
	p.depth++
	if p.depth > maxDepth {
		return p.fail("it nests more than %d deep", maxDepth)
	}
	left := p.operand()
	for precedence[p.token] > above {
		symbol, level := p.token, precedence[p.token]
		p.next()
		left = apply(operators[symbol], left, p.expression(min(level, prefix)))
		if level == comparison && precedence[p.token] == comparison {
			return p.fail("comparisons do not chain: write a < b && b < c")
		}
	}
	return left
}

func (p *parser) operand() *Expr {
	token := p.token
	switch {
	case p.kind == scanner.Int || p.kind == scanner.Float:
		number, err := strconv.ParseFloat(token, 64)
		if err != nil {
			return p.fail("%q is not a number", token)
		}
		p.next()
		return constant(number)
	case p.kind == scanner.Ident:
		return p.name()
	case token == "(":
		p.next()
		defer p.expect(")")
		return p.expression(0)
	case token == "+":
		p.next()
		return p.expression(prefix)
	case token == "-":
		p.next()
		return apply(operators["*"], constant(-1), p.expression(prefix))
	case token == "!":
		p.next()
		return apply(operators["=="], constant(0), p.expression(prefix))
	case token == "":
		return p.fail("it ends where a number, a name or ( should follow")
	case token == "||":
		return p.fail("write abs(x) for |x|")
	}
	return p.fail("expected a number, a name or ( and found %q", token)
}

func (p *parser) name() *Expr {
	name, start := p.token, p.offset
	if k := slices.Index(p.variables, name); k >= 0 {
		p.next()
		return &Expr{variable: k}
	}
	if name == "pi" {
		p.next()
		return constant(math.Pi)
	}
	f := functions[strings.ToLower(name)]
	if f == nil {
		return p.fail("unknown name %q: use %s, pi and the functions %s",
			name, strings.Join(p.variables, ", "), strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	p.next()
	p.expect("(")
	args := []*Expr{p.expression(0)}
	for p.token == "," {
		p.next()
		args = append(args, p.expression(0))
	}
	p.expect(")")
	for f.folds && len(args) > 2 {
		args = append(args[2:], apply(f, args[0], args[1]))
	}
	if len(args) != f.arity {
		p.offset = start
		return p.fail("%s needs %d argument(s), and has %d", name, f.arity, len(args))
	}
	return apply(f, args...)
}

func (p *parser) expect(token string) {
	if p.token != token {
		p.fail("expected %q", token)
	}
	p.next()
}
