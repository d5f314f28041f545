// Numbers of the kernel's that several stages need.

/** The clone flag that makes a thread, and not a process. */
export const CLONE_THREAD = 0x10000
/** A syscall has failed if it returns an errno, negated. */
export const MAX_ERRNO = 4095
