import { expect, test } from 'vitest'
import { callBridge } from '../../runtime/realm/bridges/bridges.js'

// The globals never make these calls, so they cannot be reached through a mod.

test.each([
  ['constructor', []],
  ['intl.call', ['Locale', [], {}, 'toString', []]],
  ['intl.call', ['NumberFormat', [], {}, 'constructor', []]],
  ['intl.call', ['NumberFormat', [], { style: {} }, 'format', [1]]],
  ['intl.case', ['repeat', 'a', []]],
  ['url.set', ['https://example.test/', '__proto__', 'x']],
  ['url.set', ['HTTPS://example.test', 'hash', 'x']],
  ['utf8.decode', [{ length: 1e9 }]],
  ['base64.encode', [new Uint8Array(1), 'latin1']],
])('the bridge %s refuses the arguments %j', (name, args) => {
  expect(() => callBridge(name, args)).toThrow(TypeError)
})

test.each([
  ['base64.decode', ['YQ==', 'base64', 'loose']],
  ['hex.decode', ['61']],
  ['utf8.encode', ['a']],
  ['crypto.digest', ['SHA-1', new Uint8Array(1)]],
])("the bytes from %s share no buffer with the worker's other data", (name, args) => {
  const bytes = callBridge(name, args) as Uint8Array
  expect(bytes.buffer.byteLength).toBe(bytes.length)
})
