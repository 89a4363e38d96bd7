/** What the globals need from the worker. Neither may be called while the snapshot is being built. */
export interface GlobalsHost {
  /** A synchronous call into the worker's table of bridges. Only plain data and Uint8Array cross. */
  bridge(name: string, ...args: unknown[]): unknown
  /** Evaluates the bundle of `lazy/<name>.ts` and returns its default export. */
  load(name: string): unknown
}
