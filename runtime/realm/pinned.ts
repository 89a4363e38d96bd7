/**
 * What we know of one binary, quickjs-emscripten's `release-sync`, beyond its interface. The build refuses any other.
 * docs/architecture.md says how to find these again after an upgrade.
 */
export const BINARY_SHA256 = '105c3bed22d457e43e3d1c3c1c6959fda62a8fe06f0fc8a985303c3a2be72232'

/** Byte offsets in `JSRuntime`. */
export const RUNTIME_FIELD = { gcThreshold: 108, rejectionTracker: 160, stripFlags: 228 } as const
/** Byte offsets in `JSContext`. */
export const CONTEXT_FIELD = { interruptCounter: 232 } as const

/** How many of each the binary has. What the build adds is numbered after them. */
export const COUNTS = { types: 105, importedFunctions: 19, functions: 1340, globals: 1 } as const
/** The index of the function `lre_exec`, through which every regular expression is run. */
export const LRE_EXEC = 618
/** The two largest functions by far: `JS_CallInternal`, which runs all bytecode, and `js_create_function`. */
export const GIANTS = { interpret: 221, emitBytecode: 652 } as const
/** The size of the table of C function pointers, and so the pointer to the one that the build adds. */
export const REJECTION_TRACKER = 471

/** Room for a small mod. The binary asks for 256, and V8 would count all of them towards its next full collection. */
export const INITIAL_PAGES = 112
