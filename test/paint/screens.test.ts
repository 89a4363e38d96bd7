import { readdirSync, readFileSync } from 'node:fs'
import { stripVTControlCharacters } from 'node:util'
import { paint } from 'mod-run/paint'
import { expect, test } from 'vitest'

const SCREENS = 'fixtures/conformance/screens'
const trimmed = (lines) => lines.map((line) => stripVTControlCharacters(line).trimEnd())

test.each(readdirSync(SCREENS))('%s is painted as Claude Code paints it', async (file) => {
  const { tree, columns, clients, lines } = JSON.parse(readFileSync(`${SCREENS}/${file}`, 'utf8'))
  expect(await paint(tree, { columns, clients, color: false })).toEqual(trimmed(lines))
  expect(trimmed(await paint(tree, { columns, clients }))).toEqual(trimmed(lines))
})
