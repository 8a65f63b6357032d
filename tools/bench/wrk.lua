-- Replays the requests in a file, and counts the answers that are not the redirect.
local requests, at = {}, 0
local prefix
local threads = {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for request in file:read("*a"):gmatch(".-\r\n\r\n") do
    table.insert(requests, request)
  end
  prefix = args[2]
  print("READY")
  io.flush()
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function response(status, headers)
  if status ~= 302 or (headers["Location"] or ""):sub(1, #prefix) ~= prefix then
    wrong = wrong + 1
  end
end

function done(summary)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.timeout
  for _, thread in ipairs(threads) do
    failed = failed + thread:get("wrong")
  end
  -- The answers, the failures, and the time in nanoseconds.
  io.write(string.format("RESULT %d %d %d000\n", summary.requests, failed, summary.duration))
end
