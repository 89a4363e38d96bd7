/** The functions that the guest script is handed, by their number in the engine. Shared with the guest's bundle. */
export const HOST_FUNCTIONS = ['send', 'query', 'load'] as const

export interface HostFunctions {
  /** Returns nothing if the message was taken, `false` if the value must be made plain first, else why it was not. */
  send(op: number, id: number, value: unknown): undefined | false | string
  /** A synchronous question: `[name, ...args]`. Returns `false` if that must be made plain first. */
  query(question: unknown[]): false | { value: unknown } | { error: { name: string; message: string } }
  /** Evaluates a script of `guest/lazy/`. */
  load(name: string): unknown
}

/** `import()`, which a stripped script cannot do itself, since it has no file's name. */
export type ImportModule = (name: string) => Promise<unknown>

/** What the guest script hands back. */
export interface GuestEntries {
  receive(message: [op: number, id: number, value: unknown]): void
  /** Answers a synchronous question of the host. */
  answer(question: [name: string, payload: unknown]): unknown
  /** Puts shared references and cycles back into a value that has just arrived. */
  relink(value: object): void
  trackRejection(promise: object, reason: unknown, isHandled: boolean): void
}

export const GUEST_ENTRIES = ['receive', 'answer', 'relink', 'trackRejection'] as const
