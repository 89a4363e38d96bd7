// What a realm has beyond ECMAScript. The DOM library is not used, since its `Text` and `Image` are not a mod's.

interface ImportMeta {
  readonly url: string
  /** The folder of this file. */
  readonly dir: string
  /** The path of this file. */
  readonly file: string
}

interface AbortSignal {
  readonly aborted: boolean
  readonly reason: unknown
  throwIfAborted(): void
  addEventListener(type: 'abort', listener: (event: { type: string }) => void, options?: { once?: boolean }): void
  removeEventListener(type: 'abort', listener: (event: { type: string }) => void): void
}
declare var AbortSignal: {
  prototype: AbortSignal
  abort(reason?: unknown): AbortSignal
  any(signals: Iterable<AbortSignal>): AbortSignal
  timeout(ms: number): AbortSignal
}

interface AbortController {
  readonly signal: AbortSignal
  abort(reason?: unknown): void
}
declare var AbortController: { prototype: AbortController; new (): AbortController }

interface TextEncoder {
  readonly encoding: string
  encode(text?: string): Uint8Array
}
declare var TextEncoder: { prototype: TextEncoder; new (): TextEncoder }

interface TextDecoder {
  readonly encoding: string
  decode(bytes?: ArrayBufferLike | ArrayBufferView, options?: { stream?: boolean }): string
}
declare var TextDecoder: {
  prototype: TextDecoder
  new (label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }): TextDecoder
}

interface URLSearchParams extends Iterable<[string, string]> {
  readonly size: number
  append(name: string, value: string): void
  delete(name: string, value?: string): void
  get(name: string): string | null
  getAll(name: string): string[]
  has(name: string, value?: string): boolean
  set(name: string, value: string): void
  sort(): void
  forEach(visit: (value: string, name: string) => void): void
  entries(): IterableIterator<[string, string]>
  keys(): IterableIterator<string>
  values(): IterableIterator<string>
}
declare var URLSearchParams: {
  prototype: URLSearchParams
  new (init?: string | Record<string, string> | Iterable<readonly string[]>): URLSearchParams
}

interface URL {
  href: string
  protocol: string
  username: string
  password: string
  host: string
  hostname: string
  port: string
  pathname: string
  search: string
  hash: string
  readonly origin: string
  readonly searchParams: URLSearchParams
  toJSON(): string
}
declare var URL: {
  prototype: URL
  new (url: string | URL, base?: string | URL): URL
  canParse(url: string | URL, base?: string | URL): boolean
}

declare function atob(base64: string): string
declare function btoa(binary: string): string
declare function structuredClone<Value>(value: Value): Value

declare var crypto: {
  randomUUID(): `${string}-${string}-${string}-${string}-${string}`
  getRandomValues<Numbers extends ArrayBufferView>(numbers: Numbers): Numbers
  readonly subtle: {
    digest(algorithm: string | { name: string }, bytes: ArrayBufferLike | ArrayBufferView): Promise<ArrayBuffer>
  }
}
declare var performance: { now(): number }

/** Writes to the host's debug log. */
declare var console: Record<'log' | 'info' | 'warn' | 'error' | 'debug', (...values: unknown[]) => void>

/** Prefer `$.clock.after`, whose time a test can move. */
declare function setTimeout<Given extends unknown[]>(
  callback: (...args: Given) => void,
  ms?: number,
  ...args: Given
): number
declare function setTimeout(callback: (value: void) => void, ms?: number): number
/** Prefer `$.clock.every`, whose time a test can move. */
declare function setInterval<Given extends unknown[]>(
  callback: (...args: Given) => void,
  ms?: number,
  ...args: Given
): number
declare function clearTimeout(timer: number | undefined): void
declare function clearInterval(timer: number | undefined): void

interface Uint8ArrayConstructor {
  fromBase64(text: string, options?: { alphabet?: 'base64' | 'base64url' }): Uint8Array
  fromHex(text: string): Uint8Array
}
interface Uint8Array {
  toBase64(options?: { alphabet?: 'base64' | 'base64url'; omitPadding?: boolean }): string
  toHex(): string
}
