// The page's entry point. lib/output/page writes the data that it reads.
import type { PageData } from '../output/page/data.js'
import { startApp } from './app.js'
import { byId } from './dom.js'

async function readData(): Promise<PageData> {
  const text = atob(byId('data').textContent)
  const bytes = new Uint8Array(text.length)
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))
  return (await new Response(json).json()) as PageData
}

readData()
  .then(startApp)
  .catch((error: unknown) => {
    byId('title').textContent = 'This page could not be opened'
    byId('facts').textContent = `The file may be damaged, or the browser older than 2023. ${String(error)}`
    throw error
  })
