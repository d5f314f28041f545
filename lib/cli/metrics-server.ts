// Serves metrics over HTTP. It shares a thread with the tracing, so no client can ask for much work or hold much.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { Registry } from 'prom-client'
import { systemCode, systemReason, TraceError } from '../model/errors.js'
import { METRICS_LIMITS } from '../model/limits.js'
import type { Address } from './address.js'

/** All the requests within this time get the same text. */
const FRESH_MS = 200

const WHY_NOT_LISTENING: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use',
  EADDRNOTAVAIL: 'this machine has no such address',
  EACCES: 'permission denied',
  ENOTFOUND: 'unknown host',
}

/** Resolves once the port is ours. The server does not keep the process alive. */
export async function serveMetrics(registry: Registry, { host, port, text }: Address): Promise<void> {
  let page: Promise<string> | undefined
  const server = createServer(({ method, url = '' }, response) => {
    response.setHeader('Connection', 'close')
    if (url.split('?')[0] !== '/metrics') return void response.writeHead(404).end()
    if (method !== 'GET' && method !== 'HEAD') return void response.writeHead(405, { Allow: 'GET, HEAD' }).end()
    if (!page) setTimeout(() => (page = undefined), FRESH_MS).unref()
    void (page ??= registry.metrics()).then(body => response.setHeader('Content-Type', registry.contentType).end(body))
  })
  server.maxConnections = METRICS_LIMITS.connections
  server.maxRequestsPerSocket = 1
  server.on('connection', socket => {
    const deadline = setTimeout(() => socket.destroy(), METRICS_LIMITS.connectionMs).unref()
    socket.unref().on('close', () => clearTimeout(deadline))
  })
  try {
    await once(server.unref().listen(port, host), 'listening')
  } catch (error) {
    const reason = WHY_NOT_LISTENING[systemCode(error) ?? ''] ?? systemReason(error)
    throw new TraceError('WRITE_FAILED', `cannot serve metrics on ${text}: ${reason}`, error)
  }
  // A connection that cannot be accepted, for lack of descriptors, must not end the trace.
  server.on('error', () => {})
}
