package recipe

import (
	"math"

	"github.com/temper/temper/internal/convfit"
)

// This file holds the defaults of a training on images, each with its reason. Those that a certificate's learnt prior
// shares are in package convfit: the filters, the batch, the rate, α, and the limits on steps.

// imageFit is a way to fit a member to images.
type imageFit struct {
	// passes is the number over the member's rows, and batch the rows of a step.
	passes, batch int
	// rate is the learning rate, and alpha a multiple of the loss's natural α.
	rate, alpha float64
	// members is their usual number, which the effort may raise to mostMembers.
	members, mostMembers int
	// mostWarp bounds that of the augmentation.
	mostWarp float64
}

var (
	// wholeFit keeps all its weights. Each member costs as much as a whole race does on a table, so there are the fewest
	// that make a mixture. The two make as many passes as a learnt prior does.
	wholeFit = imageFit{
		passes: 16, batch: convfit.Batch, rate: convfit.Rate, alpha: convfit.Alpha,
		members: 2, mostMembers: 16, mostWarp: math.Inf(1),
	}
	// limitedFit is under a limit on weights. One member has them all, and takes the passes of two. A lower α gives its
	// weights more noise, so that it leans less on any one of them. Larger batches steady its steps, and afford a higher
	// rate. Few weights can learn to undo only a slight warp.
	limitedFit = imageFit{
		passes: 2 * wholeFit.passes, batch: 3 * wholeFit.batch, rate: 0.01, alpha: 5,
		members: 1, mostMembers: 1, mostWarp: 0.1,
	}
)

const (
	// imageStepGrowth and imageMemberGrowth are the powers of the effort by which steps and members grow. They sum to
	// 1, so that the work follows the effort. Most goes to steps, as these fits are short.
	imageStepGrowth, imageMemberGrowth = 0.7, 0.3

	// limitedFilters, times the root of the weights to keep, is the number of first filters. The network then starts
	// with some ten times the weights that it keeps. It has leastFilters at any limit, to see edges in each direction.
	limitedFilters, leastFilters = 0.3, 4
	// leastSide is the pixels a side that must remain for one more convolution, whose pooling then leaves 2 by 2.
	leastSide = 4
)
