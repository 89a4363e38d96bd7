import { inspect } from 'node:util'

/** Makes a function that hides each secret in a text, also where the text quotes and escapes it. */
export function masker(secrets: readonly string[]): (text: string) => string {
  const spellings = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    inspect(secret).slice(1, -1),
  ])
  const longestFirst = [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length)
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, '[hidden]'), text)
}
