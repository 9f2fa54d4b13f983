package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	shellWord   = regexp.MustCompile(`'[^']*'|\S+`)
	shownNumber = regexp.MustCompile(`\d+(\.\d+)?`)
	pageLink    = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	notInAnchor = regexp.MustCompile(`[^\pL\d -]`)
)

// A walk-through's blocks of sh and of Go are run. A plain block shows some lines of what they have printed.
func TestTheWalkThroughsRunAndPrintWhatTheyShow(t *testing.T) {
	root, _ := filepath.Abs("../..")
	for _, page := range []string{"first-model", "own-loss", "own-method"} {
		t.Run(page, func(t *testing.T) {
			t.Chdir(t.TempDir())
			printed := ""
			for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, root+"/docs/"+page+".md"), -1) {
				switch language, text := block[1], block[2]; language {
				case "sh":
					printed += runCommands(t, text)
				case "go":
					printed += runProgram(t, root, text)
				default:
					checkShown(t, text, printed)
				}
			}
			if printed == "" {
				t.Error("nothing was run")
			}
		})
	}
}

func readPage(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func runCommands(t *testing.T, lines string) (printed string) {
	for line := range strings.Lines(lines) {
		words := shellWord.FindAllString(line, -1)
		for k := range words {
			words[k] = strings.Trim(words[k], "'")
		}
		printed += temper(t, words[1:]...).stdout
	}
	return printed
}

func runProgram(t *testing.T, module, source string) string {
	file, program := tempFile(t, "main.go", source), tempPath(t, "main.exe")
	build := exec.CommandContext(t.Context(), "go", "-C", module, "build", "-o", program, file)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	out, err := exec.CommandContext(t.Context(), program).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// checkShown looks for each shown line among those printed. Numbers may be a quarter off, since processors differ.
func checkShown(t *testing.T, shown, printed string) {
	alike := func(a, b string) bool {
		x, _ := strconv.ParseFloat(shownNumber.FindString(a), 64)
		y, _ := strconv.ParseFloat(shownNumber.FindString(b), 64)
		return shownNumber.ReplaceAllString(a, "0") == shownNumber.ReplaceAllString(b, "0") && math.Abs(x-y) <= x/4
	}
	for want := range strings.Lines(shown) {
		matches := func(got string) bool { return slices.EqualFunc(strings.Fields(want), strings.Fields(got), alike) }
		if !slices.ContainsFunc(strings.Split(printed, "\n"), matches) {
			t.Errorf("%q is not among:\n%s", want, printed)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		for _, link := range pageLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(readPage(t, page), ""), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s%s, which is not there", page, link[1], anchor)
			}
		}
	}
}

func anchors(t *testing.T, page string) (all []string) {
	for line := range strings.Lines(readPage(t, page)) {
		if strings.HasPrefix(line, "#") {
			words := strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), ""))
			all = append(all, "#"+strings.ReplaceAll(words, " ", "-"))
		}
	}
	return all
}
