package kernel

import "time"

const (
	// probeEvery is the number of stretches from one trial of the slower way to the next.
	probeEvery = 48
	// surelyShared is the length of a stretch from which a team always pays.
	surelyShared = 30 * time.Millisecond
)

// pacer holds how long a stretch of work lately took with the workers and without them.
type pacer struct {
	alone           bool
	stretches       int
	shared, unaided time.Duration
}

// Pace tells the team how long the latest of many equal stretches of work took. Handing data between
// distant or busy cores can cost more than it saves, so the team tries now and then to leave
// all the work to its caller, and keeps to the faster way. That changes no result.
func (t *Team) Pace(took time.Duration) {
	if t.Size() == 1 {
		return
	}
	p := &t.pacer
	latest := &p.shared
	if p.alone {
		latest = &p.unaided
	}
	// One slow stretch may be an interruption, so it raises the estimate only a little.
	if *latest == 0 || took < *latest {
		*latest = took
	} else {
		*latest += min(took-*latest, *latest/8)
	}
	p.stretches++
	p.alone = p.unaided > 0 && p.unaided < p.shared
	if p.stretches%probeEvery == 2 && (p.alone || p.shared < surelyShared) {
		p.alone = !p.alone
	}
}
