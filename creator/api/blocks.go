package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/internal/link"
)

type (
	blockInput   struct{ Body client.BlockRequest }
	blocksOutput struct{ Body client.BlockList }
	blockOutput  struct {
		Status int
		Body   client.Block
	}
)

func (a *api) blockRoutes() {
	blocks := []string{"Blocks"}
	route(a, huma.Operation{
		OperationID: "add-block", Method: http.MethodPost, Path: "/blocks", Summary: "Block a host or a path on it (admins)", Tags: blocks,
		DefaultStatus: http.StatusCreated, Responses: a.alreadyThere(reflect.TypeFor[client.Block]()),
	}, a.addBlock)
	route(a, huma.Operation{OperationID: "list-blocks", Method: http.MethodGet, Path: "/blocks", Summary: "List blocks (admins)", Tags: blocks}, a.blocks)
	route(a, huma.Operation{OperationID: "remove-block", Method: http.MethodDelete, Path: "/blocks/{id}", Summary: "Lift a block (admins)", Tags: blocks}, a.removeBlock)
}

func (a *api) addBlock(ctx context.Context, caller auth.Principal, in *blockInput) (*blockOutput, error) {
	block, added, err := a.Blocks.Add(ctx, caller, in.Body.Host, in.Body.PathPrefix, in.Body.Reason)
	return &blockOutput{createdOrOK(added), wireBlock(block)}, err
}

func (a *api) blocks(ctx context.Context, caller auth.Principal, _ *struct{}) (*blocksOutput, error) {
	blocks, err := a.Blocks.List(ctx, caller)
	return &blocksOutput{client.BlockList{Blocks: wireAll(blocks, wireBlock)}}, err
}

func (a *api) removeBlock(ctx context.Context, caller auth.Principal, in *idInput) (*struct{}, error) {
	return nil, a.Blocks.Remove(ctx, caller, in.ID)
}

func wireBlock(b link.Block) client.Block {
	return client.Block{ID: b.Name(), Host: b.Host, PathPrefix: b.PathPrefix, Reason: b.Reason, CreatedBy: b.CreatedBy, CreatedAt: b.CreatedAt}
}
