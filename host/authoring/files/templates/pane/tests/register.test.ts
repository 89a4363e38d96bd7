import type { RenderPropsOf } from 'claude-code'
import { expect, test } from 'claude-code/testing'

const props: RenderPropsOf['Pane'] = {
  title: 'Counter',
  isFocused: true,
  bodyColumns: 40,
  placement: 'dock',
  scroll: { offset: 0, bodyRows: 10 },
  view: {},
}

test('the button counts up', async ($) => {
  const pane = await $.ui.mount({
    plugin: 'my-mod',
    surface: 'terminal',
    component: 'Pane',
    requestId: 'counter',
    props,
  })
  await pane.press({ key: 'add' })
  expect((await pane.find({ type: 'Text' }))?.text).toBe('Count: 1')
})
