package table

import (
	"context"
	"slices"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/internal/progress"
)

func openParquet(path string) (*Table, error) {
	file, err := dataset.OpenTable(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	footer, err := file.Footer()
	if err != nil {
		return nil, err
	}
	// A dataset of ours keeps its units in the footer.
	units := map[string]string{}
	if footer.Version != "" {
		units["time"] = "s"
	}
	for i, unit := range footer.StateUnits[:min(len(footer.StateUnits), len(footer.States))] {
		units["x_"+footer.States[i]], units["ref_"+footer.States[i]] = unit, unit
	}
	for i, unit := range footer.InputUnits[:min(len(footer.InputUnits), len(footer.Inputs))] {
		units["u_"+footer.Inputs[i]], units["dither_"+footer.Inputs[i]] = unit, unit
	}
	t := &Table{Path: path, Format: "parquet"}
	for i, name := range file.Names() {
		c := columnOf(name)
		_, err := file.Cursor([]int{i})
		if c.Numeric = err == nil; c.Unit == "" {
			c.Unit = units[name]
		}
		t.Columns = append(t.Columns, c)
	}
	t.scan = t.scanParquet
	return t, nil
}

func (t *Table) scanParquet(ctx context.Context, picks []int, label int, visit func([][]float64) error) error {
	file, err := dataset.OpenTable(t.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	cursor, err := file.Cursor(picks, label)
	if err != nil {
		return err
	}
	block := newBlock(len(picks), dataset.BlockRows)
	view := slices.Clone(block)
	for done := int64(0); ; {
		rows, err := cursor.Read(ctx, block)
		if err != nil || rows == 0 {
			return err
		}
		if err := visit(head(view, block, rows)); err != nil {
			return err
		}
		done += int64(rows)
		progress.Report(ctx, "importing", done, file.Rows())
	}
}
