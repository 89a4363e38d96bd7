export interface ClassicLimits {
  /** What is kept of each output stream of a command, and the largest HTTP answer. */
  hookOutputBytes: number
  /** Text from an HTTP hook, from an async hook, and the context of a prompt expansion. */
  hookTextChars: number
  /** From SIGTERM to SIGKILL. */
  hookKillGraceMs: number
  /** How long the children of a command that has exited may go on, or leave its process group. */
  hookDrainMs: number
  /** Commands with `async: true` that run at once. A further one is skipped. */
  asyncHooks: number
  /** One test of one regular expression, which holds the host's thread. */
  matcherMs: number
  /** Blocks in a row that end a Stop loop, where the settings name no number. */
  stopBlocks: number
  /** The least time between two snapshots of a streaming message. */
  displayIntervalMs: number
  /** How long a turn waits for a message's final delivery, and `close` for fire-and-forget hooks in this process. */
  deliveryWaitMs: number
}

export const CLASSIC_LIMITS: ClassicLimits = {
  hookOutputBytes: 1024 * 1024,
  hookTextChars: 10_000,
  hookKillGraceMs: 2000,
  hookDrainMs: 1000,
  asyncHooks: 10,
  matcherMs: 50,
  stopBlocks: 8,
  displayIntervalMs: 200,
  deliveryWaitMs: 5000,
}
