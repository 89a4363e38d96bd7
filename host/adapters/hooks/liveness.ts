/** For a session whose agent lives on, or is not known, and that sends no end. */
const IDLE_MS = { agentRuns: 24 * 60 * 60 * 1000, agentUnknown: 10 * 60 * 1000 }

/** Whether a session is still live. Not every agent says when one ends, and none does when it is killed. */
export class Liveness {
  #lastPid: number | undefined
  /** A process that has run two hooks is the agent, and not a shell that it starts for each. */
  #agentPid: number | undefined
  #heardAt = Date.now()

  hear(pid: number): void {
    if (pid === this.#lastPid) this.#agentPid = pid
    else if (this.#agentPid !== undefined && !isRunning(this.#agentPid)) this.#agentPid = undefined
    this.#lastPid = pid
    this.#heardAt = Date.now()
  }

  /** False only where the session is known to be another process's. */
  mayBelongTo(pid: number): boolean {
    return pid === (this.#agentPid ?? pid) || pid === this.#lastPid
  }

  get isOver(): boolean {
    const idleMs = Date.now() - this.#heardAt
    if (this.#agentPid === undefined) return idleMs > IDLE_MS.agentUnknown
    return !isRunning(this.#agentPid) || idleMs > IDLE_MS.agentRuns
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}
