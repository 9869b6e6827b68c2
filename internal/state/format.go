package state

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/codec"
)

// The header is the magic, the version in two bytes, and the SHA-256 of all that follows it.
const (
	magic      = "SLUICE"
	version    = 1
	sumAt      = len(magic) + 2
	headerSize = sumAt + sha256.Size
)

// Errors of Decode.
var (
	ErrCorrupt = errors.New("the snapshot is damaged")
	ErrNewer   = errors.New("the snapshot was written by a newer release of Sluice")
)

// The options are constants, so neither constructor can fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(cell.MaxSnapshotBytes))
		return decoder
	})
)

// Encode returns a snapshot, or a *limits.Error when the state is too large.
func Encode(s *State) ([]byte, error) {
	body := codec.Append(nil, s)
	if len(body) <= cell.MaxSnapshotBytes {
		header := binary.BigEndian.AppendUint16([]byte(magic), version)
		data := compressor().EncodeAll(body, append(header, make([]byte, sha256.Size)...))
		if len(data) <= cell.MaxSnapshotBytes {
			sum := sha256.Sum256(data[headerSize:])
			copy(data[sumAt:], sum[:])
			return data, nil
		}
	}
	return nil, cell.TooLarge("the snapshot", cell.MaxSnapshotBytes)
}

// Decode reads a snapshot.
func Decode(data []byte) (*State, error) {
	switch {
	case len(data) > cell.MaxSnapshotBytes:
		return nil, cell.TooLarge("the snapshot", cell.MaxSnapshotBytes)
	case !bytes.HasPrefix([]byte(magic), data[:min(len(data), len(magic))]):
		return nil, fmt.Errorf("%w: it does not start as a Sluice snapshot does", ErrCorrupt)
	case len(data) < headerSize:
		return nil, fmt.Errorf("%w: it is truncated", ErrCorrupt)
	}
	if found := binary.BigEndian.Uint16(data[len(magic):]); found > version {
		return nil, fmt.Errorf("%w: its format is %d, and this one reads up to %d", ErrNewer, found, version)
	} else if found == 0 {
		return nil, fmt.Errorf("%w: it has no format version", ErrCorrupt)
	}
	if sum := sha256.Sum256(data[headerSize:]); !bytes.Equal(sum[:], data[sumAt:headerSize]) {
		return nil, fmt.Errorf("%w: its checksum is wrong, so it is truncated or corrupt", ErrCorrupt)
	}
	body, err := decompressor().DecodeAll(data[headerSize:], nil)
	s := new(State)
	if err == nil {
		err = codec.Decode(body, s)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return s, nil
}
