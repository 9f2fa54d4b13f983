package table

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// The orders of a date such as 01/02/2024.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

const secondsPerDay = 86400

var (
	// Hours, minutes, seconds, a half of the day and a zone, at the end of a text.
	clockPattern = pattern(`(?i)^(\d{1,3}):([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)?(?:([-+]\d\d):?(\d\d)?)?$`)
	dottedClock  = pattern(`(^| )([0-2]?\d)\.([0-5]\d)\.([0-5]\d)$`)
	dateFrills   = pattern(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(?:st|nd|rd|th)\b|(sep)t\b`)
	dateLayouts  = []string{"2006 1 2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06", "Jan 2 06", "2006 1", "1 2006", "Jan 2006", "January 2006"}
)

// cutClock splits off a final time of day, in days. An offset from UTC is taken away.
func cutClock(text string) (rest string, days float64, ok bool) {
	hour, _, found := strings.Cut(text, ":")
	if !found {
		return text, 0, false
	}
	rest = strings.TrimRight(hour, "0123456789")
	m := clockPattern().FindStringSubmatch(text[len(rest):])
	if m == nil {
		return text, 0, false
	}
	number := func(s string) float64 {
		v, _ := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64) // an absent part is 0
		return v
	}
	hours := number(m[1])
	if m[4] != "" {
		hours = math.Mod(hours, 12)
		if strings.EqualFold(m[4], "pm") {
			hours += 12
		}
	}
	minutes := 60*(hours-number(m[5])) + number(m[2]) - math.Copysign(number(m[6]), number(m[5]))
	return strings.TrimSuffix(rest, "T"), (60*minutes + number(m[3])) / secondsPerDay, true
}

// parseClock reads a time of day or a duration, in days.
func parseClock(text string) (days float64, ok bool) {
	if i := strings.IndexAny(text, ":."); i < 1 || i > 4 {
		return 0, false
	}
	rest, days, ok := cutClock(undot(widen(text)))
	return days, ok && rest == ""
}

// undot writes a final 18.00.00 as 18:00:00.
func undot(text string) string {
	if strings.Contains(text, ":") || !strings.Contains(text, ".") {
		return text
	}
	return dottedClock().ReplaceAllString(text, "$1$2:$3:$4")
}

// parseDate reads a date with an optional time, as days since 1970, taking the day or the
// month to come first where it could be either. A reading that makes no sense is NaN.
func parseDate(text string) (dmy, mdy float64, ok bool) {
	if len(text) < 6 || len(text) > 64 || !strings.ContainsAny(text, "0123456789") {
		return 0, 0, false
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if text[4] != '-' {
			break
		} else if date, err := time.Parse(layout, text); err == nil {
			return daysOf(date), daysOf(date), true
		}
	}
	text = widen(text)
	if strings.Contains(text, " ") {
		text = undot(text)
	}
	text, clock, _ := cutClock(text)
	if strings.ContainsFunc(text, unicode.IsLetter) {
		text = dateFrills().ReplaceAllString(text, "$1$2")
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("-/., 年月日", r) }), " ")
	try := func(layouts ...string) float64 {
		for _, layout := range layouts {
			if date, err := time.Parse(layout, text); err == nil && date.Year() >= 1600 && date.Year() < 2300 {
				return daysOf(date.Add(time.Duration(math.Round(clock*secondsPerDay*1e6)) * time.Microsecond))
			}
		}
		return math.NaN()
	}
	dmy, mdy = try("2 1 2006", "2 1 06"), try("1 2 2006", "1 2 06")
	if math.IsNaN(dmy) && math.IsNaN(mdy) {
		dmy = try(dateLayouts...)
		return dmy, dmy, !math.IsNaN(dmy)
	}
	return dmy, mdy, true
}

// numberAsDate reads 20240131, or a spreadsheet's serial number for a day from 1927 to 2091.
func numberAsDate(v float64) (days float64, ok bool) {
	if v >= 10000 && v < 70000 {
		return math.Round((v-25569)*secondsPerDay) / secondsPerDay, true
	}
	date, err := time.Parse("20060102", formatNumber(v))
	return daysOf(date), err == nil
}

func daysOf(t time.Time) float64 {
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay
}

func timeOf(days float64) time.Time {
	return time.UnixMilli(int64(math.Round(days * secondsPerDay * 1000))).UTC()
}

// formatTime leaves out a time of midnight.
func formatTime(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}
