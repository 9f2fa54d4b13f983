// Package table reads tables as people save them, and encodes their columns as rows of numbers.
//
// [Read] gives a whole [Table] and [Open] a stream of them; [FromRows] and [FromValues] build one
// from memory. A Table only holds cells. What they mean is settled by a [Rule] for each column, and
// [Learn] gathers those, with scales and levels, into an [Encoding] that is stored with a model as
// JSON. Errors name the file, line and column, and the field of [Options] or [Schema] that
// settles them (see package option).
//
// An Encoding that is learnt from a list of rows has looked at no others, as a certificate's prior requires. The rest
// of this page is the detail behind docs/data.md.
//
// # Untidy files
//
//   - A title above the header, a row of units below it and remarks beside the table are left out, with a note.
//   - A row of dashes below the header and a last row headed "Total" are left out of training and scoring. Prediction
//     answers them, with a note.
//   - A row whose cells are all empty is left out, unless [Options.KeepEmpty] is set, as it is for prediction. That
//     also keeps a blank line between the rows of a sheet or of a single column.
//   - A row with too few or too many cells is an error.
//
// Between tabs, a quote that would spoil a whole row is plain text. In other files, a quote that seems to swallow rows
// gets a note. So does a second separator that would cut the rows as evenly as the first.
//
// # Workbooks
//
// A number keeps every digit, and its number format says what it is:
//
//   - 0.0%, 0.0%_), 0.0"%": the percentage that is shown: 12% is 12.
//   - dd/mm, yyyymmdd, or any other with a part of a date: the whole date and time, in the 1900 or the 1904 system.
//   - h:mm, [h]:mm, mm:ss.00: a clock, to the millisecond.
//   - 00000, 000-00-0000: the code that is shown.
//   - Any other, such as 0 "marks": the number.
//
// A merged cell's value fills its range. A formula needs a stored value, unless its column is not used: open and save a
// workbook that a program wrote. A sheet with ill-formed XML is refused.
//
// # Parquet
//
// Types come from the logical types, and from the Arrow and pandas schemas:
//
//   - Floats of 16, 32 or 64 bits, integers, decimals: numbers. As labels, whole numbers keep every digit and a float32
//     0.1 is 0.1.
//   - Duration: a number of seconds.
//   - Timestamp: a date, at the local hour of its time zone.
//   - Dictionary, categorical, enum, UUID: labels.
//   - String: as in CSV, but bare numerals are labels unless there are over 200 or few repeat. A note says which.
//   - Binary: text if it is clean UTF-8, and otherwise hexadecimal.
//   - pandas' index: left out with a note, unless it has a name and holds labels or dates.
//   - List: left out with a note.
//
// A folder's parts must have the same columns, in any order. A subfolder such as year=2024 adds a column.
//
// # Dates
//
// Besides the usual spellings, 20240131 or a spreadsheet's serial number is a date under a name such as "date". A date
// gives its trend, and the cycles of the day, week and year that the data span. If training had offsets, cycles follow
// the local hour, and otherwise that of UTC.
//
// # Labels
//
// Labels are one label if they differ only in letter case, stray spaces, a final full stop or the form of their
// accents. Case counts where short labels clearly differ by it, as AA, Aa and aa do. 1 and 1.0 are one label; 7 and 007
// are two, and so are 345.1 and 345.10 if training had both. A label gets its own input if it is among the 200
// commonest and is in enough rows: 1 in 200, but never fewer than 2 nor more than 10. The rest are pooled as rare.
//
// Codes such as 020, ids of 16 digits or more, and numbers under a name such as shop_id are labels. So is a column of
// numbers with many words among them, with a note. A column with more labels than half the rows is an id, and is left
// out unless it is free text.
//
// The default group is an id column that repeats: one named like patient or store_id, or holding codes like C0042, with
// at least 20 values (5 for people, 30 for codes).
//
// # Free text
//
// A column is read by its words if its labels are phrases of three words or more that seldom repeat, or are over 100
// sentences.
//
// A text's tokens are its words in lower case, its pairs of words, and the runs of 2 to 4 characters in each word, so
// no language needs a dictionary. Only its first 1,000 words count. The tokens are hashed, weighted by their rarity,
// and fitted to the target by a penalised linear model. The network takes that model's scores and the text's length,
// beside the other columns; a training row gets the scores that other rows give it. The model's file holds hashes and
// no words, in up to 6 MB for each column, which --max-weights does not count. Word order beyond pairs is lost, and
// nothing is known of a word that training did not have.
//
// # Missing values
//
// Among numbers and dates, an empty cell, NA, N/A, NaN, null, none, missing, unknown, "?", "-", "." and a spreadsheet's
// errors are missing. In a category that is an input, only an empty cell is: NA is a label like any other.
//
// A customary mark such as −999, −200 or 9999 that lies apart from a column's other values is refused. Zeros and −1 are
// never taken for marks. At prediction:
//
//   - A missing number is the training median, and an input says so if training had missing ones.
//   - A missing label has its own input if training had missing ones, and is otherwise the average of the labels.
//   - An unseen label is a rare one if training had any, and otherwise the average of the labels.
//   - Where training had under ten such cells, a default model takes another training value in each draw instead.
//   - A number beyond the training range by over a quarter of it is taken as it is, with a note.
//   - A cell that the column's rule cannot read is an error.
package table
