import { expect, test } from 'vitest'
import { reference } from '../../host/authoring/reference.js'

test('docs/reference.md is current; `npm run reference` makes it so', async () => {
  await expect(reference()).toMatchFileSnapshot('../../docs/reference.md')
})
