import { define } from './define.js'
import { isMatch } from './regexp-statics.js'

/** QuickJS starts a stack with its first frame, or leaves it empty. */
const FRAMES_ONLY = /^( {4}at |$)/

function headed(error: object, frames: string): string {
  return `${Error.prototype.toString.call(error)}\n${frames}`.trimEnd()
}

/** The compiler puts a call of this around the object in each read of `.stack`. */
function withStack(value: unknown): unknown {
  if (!(value instanceof Error)) return value
  const frames: unknown = Object.getOwnPropertyDescriptor(value, 'stack')?.value
  if (typeof frames === 'string' && isMatch(FRAMES_ONLY, frames)) Reflect.set(value, 'stack', headed(value, frames))
  return value
}

/** Makes `stack` start with the error's name and message, as it does in the engines that mods are written for. */
export function installErrorStack(): void {
  Object.defineProperty(globalThis, '__withStack', { value: withStack })
  define(Error, {
    captureStackTrace(target: object): void {
      const frames = new Error().stack?.replace(/^.*\n/, '') ?? ''
      // An error's name is often set after this call, so it gets its first line when it is read.
      define(target, { stack: target instanceof Error ? frames : headed(target, frames) })
    },
  })
}
