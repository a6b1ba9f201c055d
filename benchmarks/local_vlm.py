"""A small real model behind a chat server on this machine, to try `vlm` without a GPU.

    python benchmarks/local_vlm.py --port 8000
    fpad-bench detect clip.mp4 --text "discus throw" --model vlm --set concurrency=1 \
        --set base_url=http://127.0.0.1:8000/v1 --set model=smolvlm2 --set fps=0.2

It needs the `hub` extra. It answers one request at a time, and a frame takes seconds.
"""

import argparse
import base64
import io
import json
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
import transformers
from PIL import Image

MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


class SmolVLM:
    def __init__(self) -> None:
        # The model's own processor needs torchvision, and this one does the same to single frames.
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        self.processor = transformers.Idefics3Processor(
            transformers.Idefics3ImageProcessorPil.from_pretrained(MODEL, do_image_splitting=False),
            tokenizer,
            image_seq_len=64,
            chat_template=tokenizer.chat_template,
        )
        self.model = transformers.AutoModelForImageTextToText.from_pretrained(
            MODEL, dtype=torch.float32
        )

    def complete(self, request: dict) -> dict:
        (message,) = request["messages"]
        urls = [part["image_url"]["url"] for part in message["content"] if "image_url" in part]
        images = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
        content = [part if "text" in part else {"type": "image"} for part in message["content"]]
        prompt = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self.processor(text=prompt, images=images, return_tensors="pt")
        most, length = request.get("max_tokens", 256), inputs["input_ids"].shape[1]
        tokens = self.model.generate(**inputs, max_new_tokens=most, do_sample=False)[0, length:]
        text = self.processor.decode(tokens, skip_special_tokens=True).strip()
        choice = {
            "message": {"role": "assistant", "content": text},
            "finish_reason": "length" if len(tokens) >= most else "stop",
        }
        usage = {"prompt_tokens": length, "completion_tokens": len(tokens)}
        return {"model": MODEL, "choices": [choice], "usage": usage}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--port", type=int, default=8000)
    port, model = parser.parse_args().port, SmolVLM()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(model.complete(request)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = HTTPServer(("127.0.0.1", port), Handler)
    print(f"Serving {MODEL} at http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
