package gibbs

import (
	"context"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/gibbs/internal/train"
)

// ChooseAugmentation returns the shifts, flips and warps that help a fit to the problem's images, for
// Settings.Augmentation. It keeps each only if it lowers the loss of a short fit on rows that this did not see.
// Data with no Shape gets none.
func ChooseAugmentation(ctx context.Context, p Problem, s Settings) (datasets.Augmentation, error) {
	f, err := NewFitter(ctx, p, s)
	if err != nil {
		return datasets.Augmentation{}, err
	}
	return train.ChooseAugmentation(ctx, f.fit.Problem, s.forTraining())
}
