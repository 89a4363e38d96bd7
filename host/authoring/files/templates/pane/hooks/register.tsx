import { atom, read, type Register, update } from 'claude-code'

/** Its type is declared in types/index.d.ts. */
const count = atom({ plugin: 'my-mod', key: 'count' }, 0)

export const register: Register = (on) => {
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'counter', description: 'Show the counter' })
    return next(e)
  })

  on('command.run', { command: 'counter' }, async ($) => {
    await $.ui.open({ id: 'counter', title: 'Counter', focus: true })
    return {}
  })

  // The pane reads the count, so it is drawn again whenever the count changes.
  on('ui.render', { component: 'Pane', requestId: 'counter' }, async ($, e) => {
    const { Box, Button, Text } = $.ui.resolve(e)
    return (
      <Box gap={2}>
        <Text bold>Count: {await read($, count)}</Text>
        <Button key="add" label="Add one" hotkey="a" onPress={() => update($, count, (was) => was + 1)} />
      </Box>
    )
  })
}
