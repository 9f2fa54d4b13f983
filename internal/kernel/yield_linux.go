package kernel

import "syscall"

// yieldThread offers the processor to another thread. On a busy machine that may be the very one
// that is being waited for.
func yieldThread() { _, _, _ = syscall.Syscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
