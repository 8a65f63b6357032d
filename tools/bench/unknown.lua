-- Asks for keys that start with a word, each once, and counts the answers that are not 404.
-- A 503 is a read that was shed, and counts neither as an answer nor as a failure.
local word, count = "", 0
local threads = {}
wrong, shed = 0, 0

function setup(thread) table.insert(threads, thread) end

function init(args)
  word = args[1]
  print("READY")
  io.flush()
end

function request()
  count = count + 1
  return "GET /" .. word .. count .. " HTTP/1.1\r\nHost: sho.rt\r\n\r\n"
end

function response(status)
  if status == 503 then
    shed = shed + 1
  elseif status ~= 404 then
    wrong = wrong + 1
  end
end

function done(summary)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.timeout + threads[1]:get("wrong")
  -- The answers, the failures, and the time in nanoseconds.
  io.write(string.format("RESULT %d %d %d000\n", summary.requests - threads[1]:get("shed"), failed, summary.duration))
end
