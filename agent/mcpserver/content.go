package mcpserver

import (
	"mime"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// reply holds no structured content: clients hand that to the model, and the
// whole value is what has to stay out of its context.
func reply(result *runtime.Result) *mcp.CallToolResult { return replyWith(result, result.Text()) }

func replyWith(result *runtime.Result, message string) *mcp.CallToolResult {
	content := text(message)
	for _, artifact := range result.Artifacts {
		content = append(content, block(artifact))
	}
	return &mcp.CallToolResult{Content: content, IsError: result.Status == runtime.StatusError}
}

func failure(message string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: text(message), IsError: true}
}

func text(message string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: message}} }

// block makes an image block only of the formats that models take: another one
// would fail the client's next request to its model.
func block(artifact tools.Artifact) mcp.Content {
	mediaType, _, _ := mime.ParseMediaType(artifact.MediaType)
	if len(artifact.Data) > 0 {
		switch mediaType {
		case "image/png", "image/jpeg", "image/gif", "image/webp":
			return &mcp.ImageContent{Data: artifact.Data, MIMEType: mediaType}
		}
		if strings.HasPrefix(mediaType, "audio/") {
			return &mcp.AudioContent{Data: artifact.Data, MIMEType: mediaType}
		}
	}
	uri := url.URL{Scheme: "sluice", Host: "artifacts", Path: "/" + artifact.Name}
	resource := &mcp.ResourceContents{URI: uri.String(), MIMEType: artifact.MediaType}
	if isText(mediaType) && utf8.Valid(artifact.Data) {
		resource.Text = string(artifact.Data)
	} else {
		resource.Blob = artifact.Data
	}
	// The text already shows or describes the file, within the result's cap.
	return &mcp.EmbeddedResource{Resource: resource, Annotations: &mcp.Annotations{Audience: []mcp.Role{"user"}}}
}

func isText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}

// annotations returns nil for the zero value, since MCP's defaults also assume the worst.
func annotations(a tools.Annotations) *mcp.ToolAnnotations {
	if a == (tools.Annotations{}) {
		return nil
	}
	return &mcp.ToolAnnotations{
		ReadOnlyHint:    a.ReadOnly,
		IdempotentHint:  a.Idempotent,
		DestructiveHint: new(!a.NonDestructive && !a.ReadOnly),
		OpenWorldHint:   new(!a.ClosedWorld),
	}
}
