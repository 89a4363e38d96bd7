import fc from 'fast-check'
import { expect, test } from 'vitest'
import { checkDestination } from '../../host/classic/executors/address-guard.js'

// A pure function with a resolver of the test's own: nothing here opens a socket.
const check = (url, { allowsPrivate = false, allowedUrls = [], addresses = ['203.0.113.7'] } = {}) =>
  checkDestination(url, { allowsPrivate, allowedUrls }, { resolve: async () => addresses, matcherMs: 1000 })

test.each(['127.0.0.1', '127.9.9.9', '[::1]', '[::ffff:127.0.0.1]', '172.32.0.1', '100.128.0.1', 'hooks.example'])(
  '%s is allowed',
  async (host) => expect((await check(`http://${host}/`)).addresses).toHaveLength(1),
)

test.each([
  '0.0.0.0',
  '0.1.2.3',
  '10.0.0.1',
  '100.64.0.1',
  '169.254.1.1',
  '172.16.0.1',
  '172.31.255.255',
  '192.168.1.1',
  '10.1',
  '[::]',
  '[fc00::1]',
  '[fdff::1]',
  '[fe80::1]',
  '[febf::1]',
  '[::ffff:a00:1]',
  '[64:ff9b::a00:1]',
  '[2002:a00:1::]',
])('%s is private, and needs the setting', async (host) => {
  await expect(check(`http://${host}/`)).rejects.toThrow('private address')
  await expect(check(`http://${host}/`, { allowsPrivate: true })).resolves.toBeDefined()
})

test.each([
  '169.254.169.254',
  '100.100.100.200',
  '2852039166',
  '0xa9fea9fe',
  '0251.0376.0251.0376',
  '169.254.169.254.',
  '[::ffff:a9fe:a9fe]',
  '[0:0:0:0:0:ffff:169.254.169.254]',
  '[::a9fe:a9fe]',
  '[fd00:ec2::254]',
  'metadata.google.internal',
  'METADATA.azure.internal.',
  'user@ip6-localhost',
  'localhost.localdomain',
])('%s is refused under every setting', async (host) => {
  await expect(check(`http://${host}/`, { allowsPrivate: true })).rejects.toThrow('always refused')
})

test('every address of a name must pass', async () => {
  await expect(check('http://a.example', { addresses: ['203.0.113.7', '10.0.0.1'] })).rejects.toThrow('private')
  await expect(
    check('http://a.example', { addresses: ['::ffff:169.254.169.254'], allowsPrivate: true }),
  ).rejects.toThrow('metadata')
  await expect(check('http://a.example', { addresses: [] })).rejects.toThrow('no address')
})

test.each(['not a url', 'file:///etc/hosts', ''])('"%s" is no URL for a hook', async (url) => {
  await expect(check(url)).rejects.toThrow('not a valid')
})

test('an address is judged alike in every spelling', async () => {
  const passes = (host) =>
    check(`http://${host}/`).then(
      () => true,
      () => false,
    )
  const first = fc.constantFrom(0, 10, 100, 127, 169, 172, 192, 8)
  await fc.assert(
    fc.asyncProperty(first, fc.uint8Array({ minLength: 3, maxLength: 3 }), async (head, rest) => {
      const bytes = [head, ...rest]
      const number = Buffer.from(bytes).readUInt32BE()
      const spellings = [
        number,
        `0x${number.toString(16)}`,
        bytes.map((byte) => `0${byte.toString(8)}`).join('.'),
        `[::ffff:${bytes.join('.')}]`,
      ]
      for (const spelling of spellings) expect(await passes(spelling)).toBe(await passes(bytes.join('.')))
    }),
    { seed: 3, numRuns: 200 },
  )
})

test.each([
  ['https://a.example/hooks/*', 'https://A.example/Hooks/x', true],
  ['https://a.example/hooks/*', 'https://a.example/hooks/../admin', false],
  ['https://a.example/*', 'https://a.example.other.example/', false],
  ['https://a.example', 'https://a.example', true],
  ['https://a.example', 'https://a.example/x', false],
  [String.raw`https://(a|b)\.example/.*`, 'https://b.example/x', true],
  [String.raw`https://a\.example/*`, 'https://a.example/x', true],
  [String.raw`https://a\.example/.*`, 'https://c.example/?https://a.example/', false],
])('the allow-list entry %s against %s is %s', async (pattern, url, fits) => {
  expect(
    await check(url, { allowedUrls: [pattern] }).then(
      () => true,
      () => false,
    ),
  ).toBe(fits)
})
