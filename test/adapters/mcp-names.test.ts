import { expect, test } from 'vitest'
import { mcpNameOf } from '../../host/adapters/hooks/hook-settings.js'

test("the name of a mod's tool is short enough for agents to leave it alone", () => {
  expect(mcpNameOf('mcp__my-mod__tally')).toBe('my_mod__tally')
  const names = ['a', 'b'].map((part) =>
    mcpNameOf(`mcp__a-plugin-with-a-long-name-${part}__check_each_changed_file_for_secrets`),
  )
  expect(names.map((name) => `mcp__modrun__${name}`.length)).toEqual([63, 63])
  expect(names[0]).not.toBe(names[1])
})
