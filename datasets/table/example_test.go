package table_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/temper/temper/datasets/table"
)

func Example() {
	const file = "Town;Area;Rent\nLeeds;41,5;700 €\nYork;;1.150 €\nleeds;60,5;950 €\n"
	r, err := table.NewReader(strings.NewReader(file), "rents.csv", table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	t, err := r.ReadAll(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	encoding, err := table.Learn(t, nil, table.Schema{Target: "rent"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	data, err := encoding.Encode(t, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, column := range encoding.Describe() {
		fmt.Printf("%s: %s\n", column.Name, column.How)
	}
	fmt.Println(data.X, data.Y)
	// Output:
	// Town: category, 2 labels
	// Area: number, decimal comma, 41.5 to 60.5, 1 missing
	// Rent: target, number in €, decimal comma, thousands marked
	// [0 -1 0 1 1 1 0 1 0] [700 1150 950]
}
