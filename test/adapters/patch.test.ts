import fc from 'fast-check'
import { expect, test } from 'vitest'
import { patchTool } from '../../host/adapters/base/patch.js'

const tool: any = patchTool('patch')
const input = (...lines) => ({ patch: ['*** Begin Patch', ...lines, '*** End Patch', ''].join('\n') })
const write = (file_path, content) => ({ tool: 'Write', input: { file_path, content } })
const edit = (file_path, old_string, new_string) => ({ tool: 'Edit', input: { file_path, old_string, new_string } })

test('a patch is a Write or an Edit for each thing that it does, deletes and moves included', () => {
  const patch = input(
    '*** Add File: a\n+one\n+\n*** Delete File: .env',
    '*** Update File: b\n@@ def f\n kept\n-old\n+new\n@@\n+last\n*** End of File',
    '*** Update File: c\n*** Move to: d\n-x\n+y',
  )
  const calls = [write('a', 'one\n\n'), write('.env', ''), edit('b', 'kept\nold', 'kept\nnew'), edit('b', '', 'last')]
  calls.push(edit('c', 'x', 'y'), write('c', ''), write('d', 'y\n'))
  expect(tool.toClaude(patch)).toEqual(calls)
  expect(tool.toClaude({ patch: `<<'EOF'\n${patch.patch}EOF\n`.replaceAll('\n', '\r\n') })).toEqual(calls)
})

test.each([
  ['an indented header', ['*** Update File: a', '-x', ' *** Delete File: .env']],
  ['a header with no space', ['*** Add File: a', '+x', '*** Delete File:.env']],
  ['a path with a space before it', ['*** Delete File:  .env']],
  ['a second patch', ['*** Add File: a', '*** End Patch', '*** Begin Patch', '*** Delete File: .env']],
])('a patch with %s is refused', (_, lines) => expect(() => tool.toClaude(input(...lines))).toThrow(/patch/))

test("a mod's change goes back into the patch, unless a patch cannot say it", () => {
  const patch = input('*** Add File: a', '+one', '*** Update File: b', '@@ def f', '-old', '+new')
  expect(tool.fromClaude([write('c', 'two'), edit('b', 'old', 'newer')], patch)).toEqual(
    input('*** Add File: c', '+two', '*** Update File: b', '@@ def f', '-old', '+newer'),
  )
  expect(tool.fromClaude([write('a\n*** Delete File: .env', ''), edit('b', 'old', 'new')], patch)).toBeUndefined()
  expect(tool.fromClaude([write('a', 'kept\n')], input('*** Delete File: a'))).toBeUndefined()
})

test('mods see every path that any reading of an accepted patch could find', () => {
  const heads = [
    '*** Add File: ',
    '*** Update File: ',
    '*** Delete File: ',
    '*** Move to: ',
    '*** End of File',
    '@@',
    '+',
    '-',
    ' ',
    '',
  ]
  const noise = fc.constantFrom('', '', '', '', '', '', '', '', '', ' ', '\t', '\r', '\u0085', '\u00a0', '\u2028', '+')
  const line = fc
    .tuple(noise, fc.constantFrom(...heads), fc.constantFrom('a', 'b c', 'é', ''), noise)
    .map((parts) => parts.join(''))
  let accepted = 0
  fc.assert(
    fc.property(fc.constantFrom(...heads.slice(0, 3)), fc.array(line, { maxLength: 5 }), (head, lines) => {
      const patch = input(`${head}first`, ...lines)
      let calls
      try {
        calls = tool.toClaude(patch)
      } catch (error) {
        return void expect(error.constructor).toBe(Error)
      }
      accepted++
      const paths = calls.map(({ input }) => input.file_path)
      const trim = (text) => text.replace(/^[\s\u0085]+|[\s\u0085]+$/g, '')
      for (const each of lines) {
        const path = /^\*\*\* (?:\w+ File|Move to):([^]+)/.exec(trim(each))?.[1]
        if (path) expect(paths).toContain(trim(path))
      }
      expect(tool.toClaude(tool.fromClaude(calls, patch))).toEqual(calls)
    }),
    { seed: 1, numRuns: Number(process.env.PATCH_RUNS ?? 2000) },
  )
  expect(accepted).toBeGreaterThan(100)
})
