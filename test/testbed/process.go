package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Process is a program that can be stopped and started again with the same
// arguments. One goroutine at a time may control it.
type Process struct {
	Name string
	Log  string // the file with its output, across restarts
	Env  []string

	bed      *Bed
	command  []string
	group    uint32 // its Unix group, or 0 for that of this program; see Network
	logStart int    // the length of the log when it last started
	cmd      *exec.Cmd
	exited   chan struct{}
	exitErr  error
}

// Process prepares a command, which runs in dir.
func (b *Bed) Process(dir string, command ...string) *Process {
	p := &Process{Name: filepath.Base(dir), Log: filepath.Join(dir, "output.log"), bed: b, command: command}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.givesGroups {
		p.group = firstGroup + uint32(len(b.processes))
	}
	b.processes = append(b.processes, p)
	return p
}

// Launch starts the process, unless it runs, and waits for nothing.
func (p *Process) Launch() error {
	if p.Running() {
		return nil
	}
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // the child has its own copy
	p.logStart = len(p.Output())
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = filepath.Dir(p.Log), log, log, childAttributes(p.group)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BILLET_") }), p.Env...)

	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The kernel kills the child when the thread that started it ends, so
		// that thread must last exactly as long as this process does.
		runtime.LockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			p.exitErr = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	p.cmd, p.exited = cmd, exited
	return nil
}

// Await polls until ready succeeds. It fails at once if the process ends.
func (p *Process) Await(limit time.Duration, ready func() error) error {
	ctx, cancel := context.WithCancel(p.bed.ctx)
	defer cancel()
	err := Eventually(ctx, limit, func() error {
		if !p.Running() {
			cancel()
			return errors.New("it has exited")
		}
		return ready()
	})
	if err != nil && p.bed.ctx.Err() == nil {
		return fmt.Errorf("%s is not ready: %w\n%s", p.Name, err, tail(p.Output()))
	}
	return errors.Join(p.bed.ctx.Err(), err)
}

// AwaitPort waits until the process accepts connections at address.
func (p *Process) AwaitPort(address string) error {
	return p.Await(time.Minute, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// Running reports whether the process has started and not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.exited != nil
	}
}

// PID is the id of the running process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is all that the process has written.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.Log) // there is none before the first start
	return string(text)
}

func (p *Process) outputSinceStart() string { return p.Output()[p.logStart:] }

// Said succeeds once the process has written text since it last started.
func (p *Process) Said(text string) error {
	if !strings.Contains(p.outputSinceStart(), text) {
		return fmt.Errorf("%s has not said %q", p.Name, text)
	}
	return nil
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) {
	if p.Running() {
		_ = p.cmd.Process.Signal(signal) // fails only if it has just ended
	}
}

// Kill is kill -9, and waits for the end.
func (p *Process) Kill() {
	if p.Running() {
		p.Signal(syscall.SIGKILL)
		<-p.exited
	}
}

// Stop asks for a clean stop, and returns how the process ended.
func (p *Process) Stop() error {
	p.Signal(syscall.SIGTERM)
	return p.Wait(40 * time.Second)
}

// Wait returns how the process ended. It kills one that outlasts limit.
func (p *Process) Wait(limit time.Duration) error {
	select {
	case <-p.exited:
		return p.exitErr
	case <-time.After(limit):
		p.Kill()
		return fmt.Errorf("%s was still running after %s", p.Name, limit)
	}
}

// Freeze stops the process with its connections open, as a long pause would. On a busy
// machine some threads run on for a while after the signal, so on Linux it waits for them all.
func (p *Process) Freeze() {
	p.Signal(syscall.SIGSTOP)
	isRunning := func(statFile string) bool {
		stat, err := os.ReadFile(statFile)
		return err == nil && !bytes.Contains(stat, []byte(") T "))
	}
	for p.Running() {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", p.PID())) // the pattern is valid
		if !slices.ContainsFunc(threads, isRunning) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// Thaw undoes Freeze.
func (p *Process) Thaw() { p.Signal(syscall.SIGCONT) }

// Pin makes the process run on the listed cores, from its next start.
func (p *Process) Pin(cores string) {
	p.command = append([]string{"taskset", "--cpu-list", cores}, p.command...)
}

// CPU is the user and system time that the process has used, as Linux reports it.
func (p *Process) CPU() (time.Duration, error) {
	if !p.Running() {
		return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime(), nil
	}
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		return 0, err
	}
	// The fields are counted from the end of the name, which may hold spaces.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system time.Duration
	_, err = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return (user + system) * tick, err
}
