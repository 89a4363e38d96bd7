import { expect, mock, test } from 'claude-code/testing'

const note = (args: string) =>
  ({ command: 'note', args, origin: { kind: 'composer' }, presentation: { isFullscreen: false, columns: 80 } }) as const

test('a note joins those of earlier sessions', async ($, on) => {
  mock.store(on, { notes: ['Call home'] })
  await $.command.run(note('Buy milk'))
  expect((await $.command.run(note(''))).text).toBe('Call home\nBuy milk')
})
