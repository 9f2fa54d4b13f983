// Package cellpart names the numbers that an encoding takes from a cell.
package cellpart

// Name says what an input takes from a cell.
type Name string

// The parts of a cell. Those that start with Is are 0 or 1.
const (
	Value     Name = "value" // the number, date or time itself
	IsMissing Name = "missing"
	IsLevel   Name = "level"
	IsRare    Name = "rare"   // a label that was rare or absent in training
	Learnt    Name = "learnt" // one of the label's Values, in order, or 0 if it has none
	IsWeekend Name = "weekend"
	YearSin   Name = "year_sin" // sin(2π·days/365.2425), and so on
	YearCos   Name = "year_cos"
	WeekSin   Name = "week_sin"
	WeekCos   Name = "week_cos"
	DaySin    Name = "day_sin"
	DayCos    Name = "day_cos"
)
