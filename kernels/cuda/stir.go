package cuda

import (
	"cmp"
	"encoding/binary"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
)

// stores has, for each call of a stirred batch, the launches that change its inputs.
type stores [][]func() error

func (s stores) of(call int) func() error {
	return func() error {
		if s == nil {
			return nil
		}
		return inOrder(s[call]...)
	}
}

// RunStirred implements backend.Stirrer.
func (k *kernel) RunStirred(s backend.Stir) (elapsed backend.Elapsed, err error) {
	before, outer := make(stores, s.Calls), k.releases
	// The patches' values are on the device only for this batch.
	k.releases = nil
	defer func() {
		err = cmp.Or(err, k.device.do(k.release))
		k.releases = outer
	}()
	err = k.device.do(func() error {
		for _, p := range s.Patches {
			if err := k.addStores(before, p); err != nil {
				return err
			}
		}
		return k.context.Wait()
	})
	if err != nil {
		return elapsed, err
	}
	return k.run(s.Calls, before)
}

func (k *kernel) addStores(before stores, p backend.Patch) error {
	const threads = 256
	f, err := launch{source: source{"stir.cu", nil}, entry: "kfarm_stir", grid: driver.Grid{Blocks: round.Pieces(p.Size(), threads), Threads: threads}}.function(k.device)
	if err != nil {
		return err
	}
	values, err := k.allocate(len(p.Values))
	if err != nil {
		return err
	}
	to := k.resolve(gpu.Start(k.task.Tensors.All()[p.Tensor])).Plus(p.At)
	stride := binary.LittleEndian.AppendUint64(nil, uint64(p.Stride))
	for call, version := range p.Versions {
		if version == 0 {
			continue
		}
		arguments, err := driver.NewArguments(to, values.Plus((version-1)*p.Size()), stride, p.Width, p.Size())
		if err != nil {
			return err
		}
		before[call] = append(before[call], func() error { return k.context.Launch(f.handle, f.shape, arguments) })
	}
	return k.context.Upload(values, p.Values)
}

// timeStirred keeps the GPU busy until the whole batch is queued, so that its calls follow each other as those of a graph do.
func (k *kernel) timeStirred(before stores) (job.Seconds, error) {
	var batch []func() error
	for call := range before {
		if err := k.timer.delay(); err != nil {
			return 0, err
		}
		batch = append(batch, before.of(call), k.queueOne)
	}
	return k.timeQueued(func() error { return inOrder(batch...) })
}
